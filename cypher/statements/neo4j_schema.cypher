// On our own label alone, so that nothing here binds the user's nodes.
CREATE CONSTRAINT newskg_key IF NOT EXISTS FOR (n:Newskg) REQUIRE n._key IS UNIQUE;
CREATE INDEX newskg_id IF NOT EXISTS FOR (n:Newskg) ON (n.id);
// It serves CONTAINS, and so every look-up by name.
CREATE TEXT INDEX newskg_names IF NOT EXISTS FOR (n:Newskg) ON (n._names)
