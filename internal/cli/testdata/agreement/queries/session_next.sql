SELECT name FROM stocks
