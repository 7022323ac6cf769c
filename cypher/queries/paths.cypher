// How two entities connect: the best paths, one row for each hop, with its evidence. A hop is a
// relation, a shared sentence, or an event, whose `relation` is EVENT.
// $from (entity): a name or an id.
// $to (entity): a name or an id.
// $limit (integer = 3): the most paths.
MATCH (a:Newskg {id: $from})
WHERE a:Entity
MATCH (b:Newskg {id: $to})
WHERE b:Entity AND $from <> $to

// Events that could harm someone are never hops: their sentences still are, as co-occurrences.
// Two typed relations, or two events that happened, cost less than one shared sentence, and support
// lowers any cost. Below, a hop's `kind` is its relation's type or its event's status.
WITH a, b, ['charge', 'penalty', 'attack', 'acquittal'] AS excluded,
     {CO_OCCURS: 300, RELATED_TO: 160, planned: 160, alleged: 160, denied: 160} AS base

// Bidirectional search. Each end takes one hop, and takes a second only if the first hops do not
// meet. A hub takes no second hop, unless the other end is at least as large.
UNWIND [[a, b], [b, a]] AS ends
WITH ends[0] AS side, ends[1].articles AS far, excluded, base
CALL (side, excluded) {
  RETURN side AS n, '' AS kind, 0 AS support
  UNION ALL
  MATCH (side)-[r]-(n:Entity)
  WHERE r._digest IS NOT NULL
  RETURN n, type(r) AS kind, coalesce(r.support, r.count, 0) AS support
  UNION ALL
  MATCH (side)<-[:ACTOR|TARGET]-(e:NewsEvent)-[:ACTOR|TARGET]->(n:Entity)
  WHERE NOT e.kind IN excluded
  RETURN n, e.status AS kind, e.support AS support
}
WITH side, far, excluded, base, n, min(coalesce(base[kind], 100) + CASE kind
  WHEN 'CO_OCCURS' THEN 100 / support ELSE 40 / (1 + support)
END) AS cost

// A hop also costs more if its ends are in many articles: a path through a country says little.
WITH excluded, base, n, collect({
  origin: side.id, small: side.articles <= 50 OR side.articles <= far,
  cost: cost + toInteger(10 * log(1 + side.articles)) + toInteger(10 * log(1 + n.articles))
}) AS arrivals
WITH excluded, base, collect({entity: n, arrivals: arrivals}) AS reached,
     max(size(arrivals)) = 2 AS close
UNWIND reached AS stop
UNWIND stop.arrivals AS arrival
WITH excluded, base, stop.entity AS n, arrival.origin AS origin, arrival.cost AS first,
     arrival.small AND NOT close AS deep
CALL (n, origin, deep, excluded) {
  RETURN n AS m, '' AS kind, 0 AS support
  UNION ALL
  UNWIND CASE WHEN deep AND n.id <> origin THEN [n] ELSE [] END AS via
  MATCH (via)-[r]-(m:Entity)
  WHERE r._digest IS NOT NULL
  RETURN m, type(r) AS kind, coalesce(r.support, r.count, 0) AS support
  UNION ALL
  UNWIND CASE WHEN deep AND n.id <> origin THEN [n] ELSE [] END AS via
  MATCH (via)<-[:ACTOR|TARGET]-(e:NewsEvent)-[:ACTOR|TARGET]->(m:Entity)
  WHERE NOT e.kind IN excluded
  RETURN m, e.status AS kind, e.support AS support
}
WITH CASE WHEN n.id = origin THEN [origin] WHEN kind = '' THEN [origin, n.id]
          ELSE [origin, n.id, m.id] END AS route,
     CASE WHEN n.id = origin THEN 0 WHEN kind = '' THEN first
          ELSE first + coalesce(base[kind], 100)
               + CASE kind WHEN 'CO_OCCURS' THEN 100 / support ELSE 40 / (1 + support) END
               + toInteger(10 * log(1 + n.articles)) + toInteger(10 * log(1 + m.articles))
     END AS cost, excluded
WITH excluded, route, min(cost) AS cost
WITH excluded, route[-1] AS middle, collect({route: route, cost: cost}) AS halves
WHERE size(halves) > 1
UNWIND [half IN halves WHERE half.route[0] = $from] AS outward
UNWIND [half IN halves WHERE half.route[0] = $to] AS inward
WITH excluded, outward.route + tail(reverse(inward.route)) AS route,
     outward.cost + inward.cost AS cost
WHERE all(id IN route WHERE single(other IN route WHERE other = id))
WITH excluded, route, min(cost) AS cost
ORDER BY cost, reduce(text = '', id IN route | text + ' ' + id)
LIMIT $limit
WITH excluded, collect(route) AS routes
UNWIND range(1, size(routes)) AS path
UNWIND range(1, size(routes[path - 1]) - 1) AS hop
WITH excluded, path, hop, routes[path - 1][hop - 1] AS here, routes[path - 1][hop] AS there
MATCH (x:Newskg {_key: 'Entity:' + here})
MATCH (y:Newskg {_key: 'Entity:' + there})

// Each hop's ties. `rank` puts what is stated before a verb or a plan, and a shared sentence last.
CALL (x, y, excluded) {
  MATCH (x)-[r]-(y)
  WHERE r._digest IS NOT NULL
  OPTIONAL MATCH (f:Newskg {_key: 'Fact:' + coalesce(r.fact, '')})
  OPTIONAL MATCH (f)<-[:STATES]-(source:Article)
  RETURN CASE type(r) WHEN 'CO_OCCURS' THEN 4 WHEN 'RELATED_TO' THEN 3
              ELSE CASE WHEN r.fact IS NULL THEN 1 ELSE 0 END END AS rank,
         coalesce(r.confidence, 0.0) AS preference, {
           forward: type(r) = 'CO_OCCURS' OR startNode(r).id = x.id, relation: type(r),
           predicate: r.predicate, former: r.former, origin: r.origin,
           support: coalesce(r.support, r.count), sentence: coalesce(f.sentence, r.sentence),
           article_id: coalesce(source.id, r.article_id), fact_id: f.id,
           role: r.role, share: r.share, since: r.since, until: r.until
         } AS tie
  UNION ALL
  MATCH (x)<-[party:ACTOR|TARGET]-(e:NewsEvent)-[:ACTOR|TARGET]->(other)
  WHERE other.id = y.id AND NOT e.kind IN excluded
  MATCH (e)<-[r:REPORTS]-(source:Article)
  WHERE r._digest IS NOT NULL
  // The latest report with the event's status, and if possible with both names.
  WITH party, e, r, source, r.status = e.status AS agrees,
       any(name IN [x.name] + x.aliases WHERE r.sentence CONTAINS name)
       AND any(name IN [y.name] + y.aliases WHERE r.sentence CONTAINS name) AS named
  ORDER BY agrees DESC, named DESC, source.dated_at DESC, r.confidence DESC, source.id
  WITH e, head(collect({
    forward: type(party) = 'ACTOR', relation: 'EVENT', origin: 'reported', support: e.support,
    sentence: r.sentence, article_id: source.id, event_id: e.id, report_id: r.id, kind: e.kind,
    status: r.status, date: r.date, amount: r.amount, currency: r.currency, share: r.share,
    detail: r.detail
  })) AS tie
  // With equal support a relation is shown, but a takeover says more than the OWNS that it gives.
  RETURN CASE e.status WHEN 'happened' THEN 0 ELSE 2 END AS rank,
         CASE e.kind WHEN 'acquisition' THEN 2.0 ELSE 0.0 END AS preference, tie
}
WITH path, hop, x, y, tie, rank, preference
ORDER BY rank, coalesce(tie.support, 0) DESC, preference DESC, tie.relation,
         coalesce(tie.predicate, tie.event_id, ''), tie.forward = (x.id < y.id) DESC
WITH path, hop, x, y, head(collect(tie)) AS tie
WITH path, hop, tie, CASE WHEN tie.forward THEN x ELSE y END AS s,
     CASE WHEN tie.forward THEN y ELSE x END AS o
RETURN path, hop, s.name AS subject, tie.relation AS relation, tie.predicate AS predicate,
       o.name AS object, tie.former AS former, tie.origin AS origin, tie.support AS support,
       tie.sentence AS sentence, tie.article_id AS article_id, tie.fact_id AS fact_id,
       s.id AS subject_id, o.id AS object_id, tie.role AS role, tie.share AS share,
       tie.since AS since, tie.until AS until, tie.event_id AS event_id,
       tie.report_id AS report_id, tie.kind AS kind, tie.status AS status, tie.date AS date,
       tie.amount AS amount, tie.currency AS currency, tie.detail AS detail
ORDER BY path, hop
