INSERT INTO shop.returns SELECT order_id, address.zip FROM shop.orders WHERE total < 0
