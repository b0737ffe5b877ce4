SELECT sku FROM shop.stock
