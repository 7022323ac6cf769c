// Setting a property locks the node until the transaction ends. It is read under that lock.
MERGE (build:Newskg:NewskgBuild {_key: 'build'})
SET build._lock = true
REMOVE build._lock
RETURN build._state AS state
