SELECT order_id FROM shop.orders NATURAL JOIN shop.returns
