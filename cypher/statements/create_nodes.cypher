// Each property comes as one list, which is much quicker to send and to read than a map for each
// row.
UNWIND range(0, size($_key) - 1) AS row
CREATE (:Newskg:<labels> {<columns>})
