// How two entities connect: the best paths, one row for each hop, with its evidence.
// $from (entity): a name or an id.
// $to (entity): a name or an id.
// $limit (integer = 3): the most paths.
MATCH (a:Newskg {id: $from})
WHERE a:Entity
MATCH (b:Newskg {id: $to})
WHERE b:Entity AND $from <> $to

// Bidirectional search. Each end takes one hop, and takes a second only if the first hops do not
// meet. A hub takes no second hop, unless the other end is at least as large.
CALL (a, b) {
  UNWIND [a, b] AS side
  MATCH (side)-[r]-(n:Entity)
  WHERE r._digest IS NOT NULL
  WITH n.id AS id, count(DISTINCT side.id) AS sides
  WHERE sides = 2 OR id = $from OR id = $to
  RETURN count(id) > 0 AS close
}
UNWIND [[a, b], [b, a]] AS ends
WITH ends[0] AS side, ends[1] AS far, close
WITH side, NOT close AND (side.articles <= 50 OR side.articles <= far.articles) AS deep
CALL (side, deep) {
  RETURN [side.id] AS route, [] AS edges, [] AS touched
  UNION ALL
  MATCH (side)-[r]-(n:Entity)
  WHERE r._digest IS NOT NULL
  RETURN [side.id, n.id] AS route, [r] AS edges, [side.articles, n.articles] AS touched
  UNION ALL
  UNWIND CASE WHEN deep THEN [side] ELSE [] END AS origin
  MATCH (origin)-[r]-(n:Entity)
  WHERE r._digest IS NOT NULL
  MATCH (n)-[s]-(m:Entity)
  WHERE s._digest IS NOT NULL AND m.id <> origin.id
  RETURN [origin.id, n.id, m.id] AS route, [r, s] AS edges,
         [origin.articles, n.articles, n.articles, m.articles] AS touched
}

// Two typed relations cost less than one shared sentence, and support lowers any cost. A hop also
// costs more if its ends are in many articles, because a path through a country says little.
WITH route, min(reduce(cost = 0, r IN edges | cost + CASE type(r)
  WHEN 'CO_OCCURS' THEN 300 + 100 / r.count
  WHEN 'RELATED_TO' THEN 160 + 40 / (1 + coalesce(r.support, 0))
  ELSE 100 + 40 / (1 + coalesce(r.support, 0))
END) + reduce(toll = 0, articles IN touched | toll + toInteger(10 * log(1 + articles)))) AS cost
WITH route[-1] AS middle, collect({route: route, cost: cost}) AS halves
WHERE size(halves) > 1
UNWIND [half IN halves WHERE half.route[0] = $from] AS outward
UNWIND [half IN halves WHERE half.route[0] = $to] AS inward
WITH outward.route + tail(reverse(inward.route)) AS route, outward.cost + inward.cost AS cost
WHERE all(id IN route WHERE single(other IN route WHERE other = id))
WITH route, min(cost) AS cost
ORDER BY cost, reduce(text = '', id IN route | text + ' ' + id)
LIMIT $limit
WITH collect(route) AS routes
UNWIND range(1, size(routes)) AS path
UNWIND range(1, size(routes[path - 1]) - 1) AS hop
WITH path, hop, routes[path - 1][hop - 1] AS here, routes[path - 1][hop] AS there
MATCH (x:Newskg {_key: 'Entity:' + here})
MATCH (y:Newskg {_key: 'Entity:' + there})
CALL (x, y) {
  MATCH (x)-[r]-(y)
  WHERE r._digest IS NOT NULL
  RETURN r
  ORDER BY type(r) = 'CO_OCCURS', type(r) = 'RELATED_TO', r.fact IS NULL,
           coalesce(r.support, 0) DESC, coalesce(r.confidence, 0) DESC, type(r),
           coalesce(r.predicate, ''), startNode(r).id
  LIMIT 1
}
WITH path, hop, r, x, y, type(r) = 'CO_OCCURS' OR startNode(r).id = x.id AS forward
WITH path, hop, r, CASE WHEN forward THEN x ELSE y END AS s,
     CASE WHEN forward THEN y ELSE x END AS o
OPTIONAL MATCH (f:Newskg {_key: 'Fact:' + coalesce(r.fact, '')})
OPTIONAL MATCH (f)<-[:STATES]-(source:Article)
RETURN path, hop, s.name AS subject, type(r) AS relation, r.predicate AS predicate,
       o.name AS object, r.former AS former, r.origin AS origin,
       coalesce(r.support, r.count) AS support, coalesce(f.sentence, r.sentence) AS sentence,
       coalesce(source.id, r.article_id) AS article_id, f.id AS fact_id,
       s.id AS subject_id, o.id AS object_id
ORDER BY path, hop
