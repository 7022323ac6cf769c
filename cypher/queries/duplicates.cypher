// Pairs of entities that may be one, to settle by a merge. The likeliest come first.
// $type (type = null): only pairs with one of this type, such as Person.
// $limit (integer = 50): the most rows.
MATCH (e:Entity)
WHERE e:Newskg AND e.articles > 0

// Blocking: entities are compared only if they share a key, so the cost grows linearly.
// `_names` holds the folded name, then the aliases; ids follow a tab.
WITH e, split(split(e._names, '\t')[0], '\n')[1..-1] AS names
WITH e, names, names[0] AS own, split(names[0], ' ') AS words
UNWIND [[own, 0]] + [name IN tail(names) | [name, 1]] + CASE
  WHEN e.type = 'Person' AND size(words) > 2 THEN [[words[0] + words[-1], 2], [words[-1], 3]]
  WHEN e.type = 'Person' AND size(words) = 2 THEN [[words[1], 3]]
  WHEN e.type = 'Organization' AND size(words) > 1 THEN [[left(own, size(own) - size(words[-1])), 3]]
  ELSE []
END AS form
WITH replace(replace(replace(replace(form[0], ' ', ''), '.', ''), '-', ''), "'", '') AS key,
     collect({entity: e, rank: form[1]}) AS holders

// A name that many share, such as a common surname, is no evidence.
WHERE size(holders) > 1 AND size(holders) <= 5
UNWIND [holder IN holders WHERE holder.rank = 0] AS named
UNWIND holders AS holder
WITH named.entity AS one, holder.entity AS two, holder.rank AS rank
WHERE one.id <> two.id AND (rank < 2 OR one.type = two.type)
  AND (one.iri IS NULL OR two.iri IS NULL) AND (one.qid IS NULL OR two.qid IS NULL)
  AND ($type IS NULL OR one.type = $type OR two.type = $type)
WITH one, two, rank,
     one.articles > two.articles OR (one.articles = two.articles AND one.id < two.id) AS larger
WITH CASE WHEN larger THEN one ELSE two END AS a, CASE WHEN larger THEN two ELSE one END AS b,
     min(rank) AS rank
WITH a, b, rank, CASE WHEN rank = 0 THEN 0 WHEN a.type = b.type THEN rank ELSE 4 END AS doubt
RETURN a.id AS id, a.name AS name, a.type AS type, a.articles AS articles,
       b.id AS other_id, b.name AS other_name, b.type AS other_type, b.articles AS other_articles,
       ['same name', 'name is an alias', 'middle name', 'shorter name'][rank] AS reason
ORDER BY doubt, other_articles DESC, articles DESC, id, other_id
LIMIT $limit
