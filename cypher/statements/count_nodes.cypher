MATCH (n:Newskg)
RETURN count(n)
