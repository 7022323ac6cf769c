CREATE INDEX newskg_id IF NOT EXISTS FOR (n:Newskg) ON (n.id);
// It serves CONTAINS, and so every look-up by name.
CREATE TEXT INDEX newskg_names IF NOT EXISTS FOR (n:Newskg) ON (n._names);
CREATE INDEX newskg_dates IF NOT EXISTS FOR (n:Newskg) ON (n.dated_at);
CREATE INDEX newskg_articles IF NOT EXISTS FOR (n:Newskg) ON (n.articles);
UNWIND ['newskg_id', 'newskg_names', 'newskg_dates', 'newskg_articles'] AS name
CALL db.awaitIndex(name, 86400)
RETURN count(*)
