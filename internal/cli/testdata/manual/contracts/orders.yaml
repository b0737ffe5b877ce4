apiVersion: v1
kind: DataContract
metadata: {name: shop.orders, version: 1.0.0}
spec:
  producer: order-service
  consumers: [analytics]
  schema:
    fields:
      - {name: order_id, type: long, required: true}
