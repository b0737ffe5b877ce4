MERGE INTO shop.returns r USING (SELECT *, 'lost' AS cause FROM shop.orders) o ON r.order_id = o.order_id WHEN NOT MATCHED THEN INSERT *
