consumers:
  - name: fraud-model
    owner: risk
    reads:
      shop.orders: [address.zip]
      shop.products: [dims]
  # One letter from shop.stock, and a table of the project.
  - name: shelf-app
    reads:
      shop.stocks: [sku]
