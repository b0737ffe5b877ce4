-- It hides the table of that name from the next script.
CREATE TEMPORARY VIEW stocks AS SELECT * FROM shop.customers
