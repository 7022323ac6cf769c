CREATE INDEX newskg_id IF NOT EXISTS FOR (n:Newskg) ON (n.id);
// It serves CONTAINS, and so every look-up by name.
CREATE TEXT INDEX newskg_names IF NOT EXISTS FOR (n:Newskg) ON (n._names);
CREATE INDEX newskg_dates IF NOT EXISTS FOR (n:Newskg) ON (n.dated_at);
CREATE INDEX newskg_articles IF NOT EXISTS FOR (n:Newskg) ON (n.articles);
CREATE INDEX newskg_event_kinds IF NOT EXISTS FOR (n:Newskg) ON (n.kind);
CREATE INDEX newskg_event_dates IF NOT EXISTS FOR (n:Newskg) ON (n.date);
CREATE INDEX newskg_story_dates IF NOT EXISTS FOR (n:Newskg) ON (n.last_seen);
UNWIND ['newskg_id', 'newskg_names', 'newskg_dates', 'newskg_articles', 'newskg_event_kinds',
        'newskg_event_dates', 'newskg_story_dates'] AS name
CALL db.awaitIndex(name, 86400)
RETURN count(*)
