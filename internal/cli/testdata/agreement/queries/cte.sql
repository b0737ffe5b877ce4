WITH lines AS (SELECT order_id, explode(items) AS item FROM shop.orders),
     goods AS (SELECT * FROM shop.products)
SELECT item.qty * price FROM lines JOIN goods ON item.sku = goods.sku
