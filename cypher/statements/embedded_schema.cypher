// Not a unique constraint, under which ArcadeDB takes a node that changes labels for a duplicate.
CREATE INDEX newskg_key FOR (n:Newskg) ON (n._key);
CREATE INDEX newskg_id FOR (n:Newskg) ON (n.id)
