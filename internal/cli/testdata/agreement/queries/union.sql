SELECT order_id FROM (SELECT * FROM shop.returns UNION ALL SELECT order_id, coupon FROM shop.orders)
