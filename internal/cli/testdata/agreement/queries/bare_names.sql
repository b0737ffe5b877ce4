SELECT name, sum(total) FROM shop.orders JOIN shop.customers ON customer_id = id GROUP BY name
