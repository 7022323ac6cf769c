// A made-up graph, just large enough that the shipped queries find rows in it.
CREATE (a:Newskg:Entity:Person {
         _key: 'Entity:a', id: 'a', name: 'a', aliases: ['a'], _names: '\na\n\t', articles: 1
       }),
       (b:Newskg:Entity:Organization {
         _key: 'Entity:b', id: 'b', name: 'b', aliases: ['b'], _names: '\nb\n\t', articles: 1
       }),
       (article:Newskg:Article {
         _key: 'Article:a', id: 'a', published_at: datetime(), dated_at: datetime()
       }),
       (fact:Newskg:Fact {_key: 'Fact:a', id: 'a', sentence: 'a b', confidence: 0.5}),
       (event:Newskg:NewsEvent {_key: 'NewsEvent:a', id: 'a', kind: 'a', status: 'a', support: 1}),
       (quote:Newskg:Quote {_key: 'Quote:a', id: 'a', text: 'b', direct: true}),
       (article)-[:MENTIONS {_digest: 1, count: 1, salience: 0.5}]->(a),
       (article)-[:MENTIONS {_digest: 1, count: 1, salience: 0.5}]->(b),
       (a)-[:CO_OCCURS {_digest: 1, count: 1}]->(b),
       (a)-[:LEADS {_digest: 1, support: 1, confidence: 0.5, fact: 'a'}]->(b),
       (article)-[:STATES]->(fact), (fact)-[:SUBJECT]->(a), (fact)-[:OBJECT]->(b),
       (article)-[:REPORTS {_digest: 1, sentence: 'a b'}]->(event),
       (event)-[:ACTOR]->(a), (event)-[:TARGET]->(b),
       (article)-[:QUOTES]->(quote), (quote)-[:SPEAKER]->(a), (quote)-[:ABOUT]->(b)
