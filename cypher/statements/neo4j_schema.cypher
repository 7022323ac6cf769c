// On our own label alone, so that nothing here binds the user's nodes.
CREATE CONSTRAINT newskg_key IF NOT EXISTS FOR (n:Newskg) REQUIRE n._key IS UNIQUE
