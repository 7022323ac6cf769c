MATCH (build:Newskg {_key: 'build'})
RETURN build._state AS state
