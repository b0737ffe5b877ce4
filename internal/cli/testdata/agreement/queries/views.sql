CREATE VIEW reports.people AS SELECT * FROM shop.customers;
CREATE VIEW reports.germans AS SELECT * FROM reports.people WHERE profile.lang = 'de'
