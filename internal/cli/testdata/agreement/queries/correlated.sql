-- Both tables have a note, and the nearer one is meant.
SELECT order_id FROM shop.orders WHERE EXISTS (SELECT 1 FROM shop.products WHERE note = 'recalled')
