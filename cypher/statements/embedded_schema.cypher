// No unique constraint: with one, ArcadeDB sees a node whose labels change as a duplicate.
CREATE INDEX newskg_key FOR (n:Newskg) ON (n._key);
CREATE INDEX newskg_id FOR (n:Newskg) ON (n.id)
