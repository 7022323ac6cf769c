// Only on our own label, so that the constraint does not apply to the user's nodes.
CREATE CONSTRAINT newskg_key IF NOT EXISTS FOR (n:Newskg) REQUIRE n._key IS UNIQUE
