MERGE (build:Newskg:NewskgBuild {_key: 'build'})
SET build._state = $state
