UNWIND $first AS row
MATCH (other:Newskg {_key: row.key})
WITH toFloat($total) AS total, $own AS own, other, row.sentences AS sentences,
     row.articles AS articles
