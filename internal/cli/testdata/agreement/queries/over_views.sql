SELECT profile.age, note FROM reports.germans, shop.products
