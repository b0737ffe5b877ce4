-- No table has p.colour.
SELECT p.colour FROM shop.products p JOIN shop.stock s ON p.sku = s.sku
