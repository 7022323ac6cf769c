"""The words of Cypher that the guard knows."""

from newsdata.word_sets import words

OPENINGS = words("MATCH OPTIONAL WITH UNWIND RETURN CALL")

# Words that may stand before a bracket, or after a variable. Those that write are among them:
# the engines refuse writes themselves, by their own parse.
KEYWORDS = OPENINGS | words(
    """
    ALL AND ANY AS ASC ASCENDING BY CASE CONTAINS CREATE DELETE DESC DESCENDING DETACH DISTINCT ELSE
    END ENDS FILTER FOREACH FROM GROUP GROUPS IN INSERT IS LIMIT MERGE NOT OFFSET OR ORDER PATH
    PATHS REMOVE SET SHORTEST SKIP STARTS THEN UNION WHEN WHERE XOR
    """
)

PROCEDURES = words("db.labels db.relationshiptypes db.propertykeys")

_TEMPORAL = ("date", "datetime", "localdatetime", "localtime", "time")

# Cypher 5's built-in functions, but for those about files (`file`, `linenumber`) and databases.
FUNCTIONS = words(
    """
    all any exists isempty none single allshortestpaths shortestpath
    char_length character_length coalesce elementid endnode head id last length nullif properties
    randomuuid size startnode timestamp type valuetype
    toboolean tobooleanornull tofloat tofloatornull tointeger tointegerornull tostring
    tostringornull tobooleanlist tofloatlist tointegerlist tostringlist
    avg collect count max min percentilecont percentiledisc stdev stdevp sum
    keys labels nodes range reduce relationships reverse tail
    abs ceil floor isnan rand round sign e exp log log10 sqrt
    acos asin atan atan2 cos cot degrees haversin pi radians sin tan
    btrim left lower ltrim normalize replace right rtrim split substring tolower toupper trim upper
    datetime.fromepoch datetime.fromepochmillis
    duration duration.between duration.indays duration.inmonths duration.inseconds
    point point.distance point.withinbbox vector.similarity.cosine vector.similarity.euclidean
    """
) | {
    kind + variant
    for kind in _TEMPORAL
    for variant in ("", ".realtime", ".statement", ".transaction", ".truncate")
}
