SELECT p.sku, o.address.city FROM shop.products p, shop.orders o
