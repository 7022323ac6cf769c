// Each statement gives a row if the database holds anything that a new one would lack.
MATCH (n)
WHERE NOT n:NewskgBuild
RETURN 1 AS found
LIMIT 1;
SHOW INDEXES YIELD name, type
WHERE type <> 'LOOKUP' AND NOT name STARTS WITH 'newskg_'
