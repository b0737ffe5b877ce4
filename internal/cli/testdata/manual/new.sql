CREATE TABLE shop.returns (return_id BIGINT, reason STRING)
