"""The entity type that an English noun names, for reading class names and descriptions."""

_NOUNS = {
    "Person": """
        person human man woman politician president senator representative governor mayor minister
        chancellor secretary congressman congresswoman legislator statesman diplomat leader king
        queen monarch emperor prince princess pope bishop priest activist lawyer attorney judge
        jurist businessman businesswoman businessperson entrepreneur executive investor banker
        founder economist scientist physicist chemist biologist mathematician engineer inventor
        philosopher historian professor academic researcher physician astronaut writer author
        novelist poet playwright screenwriter journalist reporter editor columnist presenter host
        personality actor actress comedian director producer filmmaker singer songwriter musician
        rapper composer guitarist pianist drummer artist painter sculptor architect designer
        photographer dancer athlete player footballer cricketer golfer boxer swimmer cyclist driver
        wrestler coach manager officer general soldier character employee""",
    "Organization": """
        organization organisation company corporation business enterprise firm conglomerate
        manufacturer maker automaker retailer supplier provider operator carrier developer
        publisher distributor subsidiary chain multinational startup cooperative bank insurer fund
        exchange airline studio label broadcaster channel network newspaper tabloid magazine agency
        ministry department government administration authority commission committee council board
        bureau office court parliament legislature senate assembly chamber body institution
        institute university college school academy hospital foundation charity ngo nonprofit
        society association federation confederation union alliance coalition party club team
        franchise league band duo trio orchestra group army navy force police
        television_station radio_station think_tank upper_house lower_house sports_team""",
    "Place": """
        place location country nation state republic monarchy kingdom empire colony territory
        province region county district borough municipality commune comune prefecture canton oblast
        governorate voivodeship emirate parish ward township city town village hamlet capital seat
        settlement suburb neighborhood neighbourhood locality community metropolis area continent
        island islands archipelago peninsula mountain range volcano valley desert forest river lake
        sea ocean bay gulf strait canal park street road avenue square bridge airport port station
        building skyscraper tower castle palace cathedral stadium arena venue museum cemetery
        residence subdivision federal_subject administrative_division""",
    "Group": "people peoples tribe nationality citizens ethnic_group dynasty family",
    "Event": """
        event war battle conflict revolution attack election referendum summit conference festival
        ceremony tournament championship competition cup race season edition games hurricane
        earthquake disaster scandal crisis holiday""",
    "Work": """
        work film movie documentary series miniseries sitcom show drama comedy programme anime
        manga novel book poem play musical opera album song single painting episode treaty act law
        video_game television_program tv_program media_franchise film_franchise""",
    "Product": """
        product software application app browser console smartphone computer device aircraft
        airliner car automobile vehicle ship spacecraft drug brand operating_system car_model
        media_player website service platform""",
    "Concept": """
        language religion denomination genre style sport profession occupation instrument disease
        dialect fruit
        disorder currency award prize ideology discipline science industry topic""",
}

NOUN_TYPES = {
    noun.replace("_", " "): kind for kind, nouns in _NOUNS.items() for noun in nouns.split()
}
