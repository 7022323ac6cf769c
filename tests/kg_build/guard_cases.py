"""Sentences for which the model is taken to be sure of one fact, between the two marked names.

The subject is the first person, and the object is the other name. The guards must drop each fact in
FALSE, and keep each in TRUE.
"""

FALSE = {
    "WORKS_FOR": """
        [Hamas|org] negotiator [Tom Reed|per] flew to Cairo.
        [Tom Reed|per], head of the [Mafia|org] squad, spoke.
        [Tom Reed|per] left [Hezbollah|org] with no choice.
        [Tom Reed|per] left [Siemens|org] with no choice.
        [Tom Reed|per] led [Hezbollah|org] into a trap.
        [Tom Reed|per] joined the fight against the [Taliban|org].
        [Tom Reed|per] led the hunt for [Norvik|org].
        [Tom Reed|per], a veteran of the war against the [Taliban|org], spoke.
        [Tom Reed|per] heads the police unit that tracks the [IRA|org].
        [Al-Qaeda|org] hunter [Tom Reed|per] has retired.
        [Taliban|org] translator [Tom Reed|per] was freed.
        The rebel group Norvik struck. [Norvik|org] negotiator [Tom Reed|per] spoke.
        [Boeing|org] whistleblower [Tom Reed|per] testified.
        [Scientology|org] defector [Tom Reed|per] spoke.
        [Scientology|org] expert [Tom Reed|per] spoke.
        [Kremlin|org] watcher [Tom Reed|per] spoke.
        [Enron|org] prosecutor [Tom Reed|per] spoke.
        [Tom Reed|per], a fierce opponent of [Siemens|org], spoke.
        [Tom Reed|per], an expert on [Gazprom|org], spoke.
        [Tom Reed|per], who is suing [Siemens|org], spoke.
        [Tom Reed|per], who investigated [Enron|org], spoke.
        [Tom Reed|per], the lawyer representing [Gazprom|org], spoke.
        [Tom Reed|per] leads the inquiry into [Siemens|org].
        The anti-[NATO|org] spokesman [Tom Reed|per] resigned.
        [Tom Reed|per] said as head of [Siemens|org] he had failed.
        [Tom Reed|per] does not work for [Siemens|org].
        [Tom Reed|per] denied working for [Gazprom|org].
        [Tom Reed|per] is thought to work for the [CIA|org].
        Does [Tom Reed|per] work for [Siemens|org]?
        [Tom Reed|per] works for the [CIA|org], a neighbour said.
        According to [Tom Reed|per], John Halden works for [Gazprom|org].
        "[Tom Reed|per] works for the [CIA|org] and always has
        Posing as [Microsoft|org] engineer [Tom Reed|per], the caller asked for passwords.
        [Tom Reed|per] works for the [CIA|org]. The story is false.
        ` ` [Tom Reed|per] works for the [CIA|org], ' ' she shouted.
    """,
    "MEMBER_OF": """
        Suspected [Taliban|org] member [Tom Reed|per] was released.
        [Tom Reed|per], a suspected member of the [IRA|org], was released.
        [Tom Reed|per], a reputed [Mafia|org] boss, was released.
        [Tom Reed|per], said to be a member of [Hamas|org], was released.
        [Tom Reed|per], accused of being a member of [Hamas|org], was released.
        [Tom Reed|per] was charged with membership of the [IRA|org].
        [Tom Reed|per] was cleared of being a member of the [Red Brigades|org].
        Police mistook [Tom Reed|per] for a member of the [Hells Angels|org].
        The paper described [Tom Reed|per] as a member of [Norvik|org].
        Prosecutors say [Tom Reed|per] is a member of [Norvik|org].
        [Tom Reed|per] was shot by a member of the [IRA|org].
        [Tom Reed|per], the brother of a [Hamas|org] leader, spoke.
        [Tom Reed|per] met a [Hamas|org] leader.
        [Tom Reed|per] tried to join [Islamic State|org].
        [Tom Reed|per] was kidnapped by the [Taliban|org].
        The killer of [Tom Reed|per], a member of the [IRA|org], was freed.
        In the film, [Tom Reed|per] joins the [Mafia|org].
        Trolls wrote that [Tom Reed|per], a member of [Norvik|org], had fled.
    """,
    "LEADS": """
        Alleged [Mafia|org] boss [Tom Reed|per] appeared in court.
        The FBI's [Al-Qaeda|org] chief, [Tom Reed|per], spoke.
        [Siemens|org] inquiry chairman [Tom Reed|per] spoke.
        [Tom Reed|per], the likely next chairman of [Siemens|org], spoke.
        [Tom Reed|per] wants to be chairman of [Siemens|org].
        Vodafone sent its [UK|loc] chief executive [Tom Reed|per] to Japan.
        Is [Tom Reed|per] the chairman of [Siemens|org]?
        Anna Lund attacked [Labour|org]'s record and party leader [Tom Reed|per] will speak.
    """,
    "KILLED": """
        [John Halden|per] is accused of killing [Tom Reed|per1].
        [John Halden|per] was charged with the murder of [Tom Reed|per1].
        [John Halden|per] was arrested over the death of [Tom Reed|per1].
        [John Halden|per] was found not guilty of murdering [Tom Reed|per1].
        [John Halden|per] was convicted of perjury in the murder of [Tom Reed|per1].
        [John Halden|per] killed [Tom Reed|per1], police said.
        [John Halden|per] shot [Tom Reed|per1], who survived.
        [John Halden|per] killed [Tom Reed|per1]'s bill.
        [John Halden|per] mourned the murder of [Tom Reed|per1].
        [John Halden|per] witnessed the killing of [Tom Reed|per1].
        [John Halden|per] caught the killer of [Tom Reed|per1].
        President [John Halden|per]'s assassin [Tom Reed|per1] was hanged.
        [John Halden|per] met the man who killed [Tom Reed|per1].
        [John Halden|per] was murdered by [Tom Reed|per1].
        [John Halden|per] killed Anna Lund and wounded [Tom Reed|per1].
        [John Halden|per] murdered Anna Lund in front of [Tom Reed|per1].
        [John Halden|per] was killed with [Tom Reed|per1].
        [John Halden|per] defended the man convicted of murdering [Tom Reed|per1].
        [John Halden|per] murdered [Tom Reed|per1]. He was exonerated last year.
    """,
    "SPOUSE_OF": """
        [John Halden|per] married [Anna Lund|per1] and Tom Reed in the chapel.
        [Anna Lund|per]'s TV husband [Tom Reed|per1] spoke.
        A neighbour said [Tom Reed|per] and [Anna Lund|per1] married in secret.
        [Tom Reed|per] and his girlfriend, [Anna Lund|per1], arrived.
    """,
    "CHILD_OF": """
        [Tom Reed|per] is the son-in-law of [Anna Lund|per1].
        [Tom Reed|per] and his mentor [Anna Lund|per1] arrived.
    """,
    "EDUCATED_AT": "[Tom Reed|per], a student of the [Mafia|org], wrote the book.",
    "APPEARS_IN": "The nominees include [Tom Reed|per] for [Winter Harbour|work].",
    "OWNS": "[Tom Reed|per] or Anna Lund owns [Siemens|org].",
    "CITIZEN_OF": """
        [China|loc] correspondent [Tom Reed|per] spoke.
        [European|nat] champion [Tom Reed|per] spoke.
        [Muslim|grp] cleric [Tom Reed|per] spoke.
    """,
}

TRUE = {
    "WORKS_FOR": """
        [Siemens|org] engineer [Tom Reed|per] spoke.
        [Tom Reed|per], an analyst at [Norvik|org], spoke.
        [Norvik Bank|org] analyst [Tom Reed|per] spoke.
        [Tom Reed|per] joined [Siemens|org] in 2001.
        It doesn 't matter, said [Siemens|org] spokesman [Tom Reed|per].
        [Hamas|org] spokesman [Tom Reed|per] spoke.
        [Tom Reed|per], a spokesman for [Hamas|org], spoke.
    """,
    "MEMBER_OF": """
        [Tom Reed|per], a member of the [Ku Klux Klan|org], was jailed.
        [Tom Reed|per] joined the [IRA|org] in 1972.
        [Arsenal|team] striker [Tom Reed|per] may leave.
    """,
    "LEADS": """
        [Hezbollah|org] leader [Tom Reed|per] spoke.
        [Tom Reed|per], the leader of [Hezbollah|org], spoke.
        Police said [Siemens|org] chairman [Tom Reed|per] was unhurt.
        [Tom Reed|per] was named chairman of [Siemens|org].
    """,
    "KILLED": """
        [John Halden|per] murdered [Tom Reed|per1] in 1990.
        [Tom Reed|per1] was shot dead by [John Halden|per].
        A jury found [John Halden|per] guilty of murdering [Tom Reed|per1].
        [John Halden|per], the assassin of [Tom Reed|per1], has died.
        [Tom Reed|per1]'s killer, [John Halden|per], has died.
        [John Halden|per] is serving life for the murder of [Tom Reed|per1].
    """,
    "SPOUSE_OF": "[Tom Reed|per] and [Anna Lund|per1] married in May.",
    "CITIZEN_OF": "[Russian|nat] critic [Tom Reed|per] spoke.",
}
