MATCH (n:NewskgRemoved)
RETURN count(n)
