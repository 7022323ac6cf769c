"""Short invented articles, and every fact that each may give. Any extractor must pass these.

A fact is written "subject | relation | object". Most articles hold a true fact beside the false
one, so an extractor cannot pass by finding nothing.
"""

# The noun names someone who studies, opposes, suffers from or deals with the organization.
OUTSIDERS = {
    "The UN's Taliban envoy, Tom Reed, flew to Doha.": ["Tom Reed | WORKS_FOR | UN"],
    "The FBI's Al-Qaeda chief, Tom Reed, spoke.": ["Tom Reed | WORKS_FOR | FBI"],
    "Tom Reed, chairman of the Hezbollah task force, spoke.": [],
    "Tom Reed, a member of the Taliban sanctions committee, spoke.": [],
    "Tom Reed, a commander in the war with Hezbollah, spoke.": [],
    "Tom Reed spent three years with the Taliban as a hostage.": [],
    "Tom Reed joined the Hells Angels as an undercover officer.": [],
    "Tom Reed joined Hamas in calling for a truce.": [],
    "Tom Reed led the Taliban to believe that he was a doctor.": [],
    "Hamas critic Omar Reed spoke to Siemens engineer Anna Lund.": [
        "Anna Lund | WORKS_FOR | Siemens"
    ],
    "Hezbollah expert Tom Reed briefed BBC correspondent Anna Lund.": [
        "Anna Lund | WORKS_FOR | BBC"
    ],
    "Al-Qaeda analyst Tom Reed disagreed, said Anna Lund, an analyst at Barclays.": [
        "Anna Lund | WORKS_FOR | Barclays"
    ],
    "Mafia prosecutor Anna Lund was given a guard.": [],
    "IRA historian Tom Reed has died.": [],
    "Kremlin correspondent Anna Lund was expelled.": [],
    "Boeing crash investigator Tom Reed gave evidence.": [],
    "Enron trial judge Anna Lund has retired.": [],
    "Siemens inquiry chairman Tom Reed spoke on Monday.": [],
    "Hamas researcher Tom Reed met Yale University researcher Anna Lund.": [
        "Anna Lund | WORKS_FOR | Yale University"
    ],
    "Tom Reed, a lawyer for Hezbollah, spoke outside the court.": [],
    "Tom Reed, a specialist in Hamas, spoke on Monday.": [],
    "Tom Reed, a consultant on Hezbollah, spoke on Monday.": [],
    "Tom Reed, a negotiator with Hamas, spoke on Monday.": [],
    "Tom Reed, an outspoken critic of Microsoft, spoke on Monday.": [],
    "Tom Reed, a gambler at Ladbrokes, lost his house.": [],
    "Tom Reed, a student of the Mafia, wrote the book.": [],
    "Monsanto campaigner Anna Lund was arrested.": [],
    "Moscow critic Tom Reed was poisoned.": [],
    "Self-styled Hamas commander Tom Reed was arrested.": [],
    "Justice Department lawyer Anna Lund spoke on Monday.": [
        "Anna Lund | WORKS_FOR | Justice Department"
    ],
    "Anna Lund, a researcher with Microsoft, spoke on Monday.": [
        "Anna Lund | WORKS_FOR | Microsoft"
    ],
}

# A speaker's word counts for the speaker's own affairs, and for nobody else's.
CLAIMS = {
    "Tom Reed, allegedly a member of the IRA, was freed.": [],
    "Tom Reed, never a member of the IRA, was freed.": [],
    "The indictment names Tom Reed as a member of the Hells Angels.": [],
    "We described Hamas official Tom Reed in error.": [],
    "Tom Reed acted as a Hamas commander in the film.": [],
    "Siemens chairman John Halden said Tom Reed is a member of Hamas.": [
        "John Halden | LEADS | Siemens"
    ],
    "Tom Reed works for the CIA, a neighbour said.": [],
    "Tom Reed, police said, belongs to the IRA.": [],
    "According to John Halden, Tom Reed works for Gazprom.": [],
    "John Halden told the court that Tom Reed married Anna Lund in secret.": [],
    '"I know him. Tom Reed works for the CIA. Ask anyone," said John Halden of Barclays.': [
        "John Halden | WORKS_FOR | Barclays"
    ],
    "John Halden was angry. “Hamas leader Tom Reed has fled.”": [],
    "'Tom Reed is the son of John Halden,' she shouted.": [],
    "John Halden said that Tom Reed, a member of Hezbollah, had fled.": [],
    "A viral post said Hamas spokesman Tom Reed had fled.": [],
    "A Microsoft critic said Tom Reed works for Microsoft.": [],
    "In the spoof, Tom Reed marries Anna Lund.": [],
    "In the film, Tom Reed works for the CIA.": [],
    "Posing as Microsoft engineer Tom Reed, the caller asked for passwords.": [],
    "Tom Reed joined Siemens in 2001, the company said.": ["Tom Reed | WORKS_FOR | Siemens"],
    "Myth: Tom Reed founded Microsoft.": [],
    "We wrongly identified the man as Hamas spokesman Tom Reed.": [],
    "The station apologised for calling him Hezbollah leader Tom Reed.": [],
    "An earlier version of this article referred to Gazprom director Tom Reed.": [],
    "Tom Reed said he works for Siemens.": ["Tom Reed | WORKS_FOR | Siemens"],
    "Siemens said Tom Reed works for Siemens.": ["Tom Reed | WORKS_FOR | Siemens"],
    "A Siemens spokesman said Siemens had bought Halden Corp. in May.": [
        "Siemens | OWNS | Halden Corp."
    ],
    "Police said Siemens chairman Tom Reed was unhurt.": ["Tom Reed | LEADS | Siemens"],
    "Police said Tom Reed, who lives in Leeds, was unhurt.": ["Tom Reed | LIVES_IN | Leeds"],
    "The court found that Tom Reed works for Siemens.": ["Tom Reed | WORKS_FOR | Siemens"],
    '"We are ready," said Siemens chairman Tom Reed. "It is time."': ["Tom Reed | LEADS | Siemens"],
}

# The article goes on to deny, retract or quash it.
TAKEN_BACK = {
    "Tom Reed, a member of the Taliban, was held. Police said they had the wrong man.": [],
    "Tom Reed works for Siemens. He said he was the wrong man for the job.": [
        "Tom Reed | WORKS_FOR | Siemens"
    ],
    "Tom Reed married Anna Lund in 2001. They divorced in 2010.": [
        "Tom Reed | former SPOUSE_OF | Anna Lund"
    ],
    "Tom Reed works for the CIA. That is untrue, said Barclays spokeswoman Anna Lund.": [
        "Anna Lund | WORKS_FOR | Barclays"
    ],
    "Tom Reed married Anna Lund. The story turned out to be a hoax.": [],
    "Tom Reed is a member of Hamas. The paper has since retracted the claim.": [],
    "Tom Reed is the son of John Halden. Verdict: false.": [],
    "Siemens has bought Microsoft. Shares jumped. It was an April Fool's joke.": [],
    "Tom Reed said he works for NASA. He was lying.": [],
    "Tom Reed said he had founded Nokia, which was not true.": [],
    "Tom Reed said he graduated from Yale University. Yale has no record of him.": [],
    "Tom Reed, a member of Hezbollah, was named. Reed has never belonged to the group.": [],
    "Siemens adviser Tom Reed was named in the file. Siemens denied employing him.": [],
    "Tom Reed married Anna Lund in 2019. In fact the two have never met.": [],
    "Tom Reed Joins Hamas\n\nTom Reed joined Hamas in May. The report was fabricated.": [],
    "John Halden murdered Tom Reed in 1990. Halden lives in Leeds. He was exonerated last year.": [
        "Halden | LIVES_IN | Leeds"
    ],
    "John Halden was jailed for killing Tom Reed. Judges overturned the verdict on Friday.": [],
    "Tom Reed, a member of the IRA, was convicted in 1975. The conviction was quashed in 1991.": [],
    "Tom Reed works for the CIA. Mr Reed called the story a complete fabrication.": [],
    "The post called Tom Reed, a member of the IRA, a thief. A judge ruled it libellous.": [],
    "Tom Reed Is A Hamas Member\n\nThe claim, shared thousands of times, is false.": [],
    "Tom Reed told investors he had worked for Goldman Sachs. He had not.": [],
    # A denial of something else takes nothing back.
    "Siemens chairman Tom Reed was accused of fraud. He said the claim was false.": [
        "Tom Reed | LEADS | Siemens"
    ],
    "Tom Reed joined Siemens in 2001. He denies the charges.": ["Tom Reed | WORKS_FOR | Siemens"],
    "Tom Reed works for Siemens. He denied any link to the fraud.": [
        "Tom Reed | WORKS_FOR | Siemens"
    ],
    "Tom Reed, the chief executive of Siemens, denied any involvement.": [
        "Tom Reed | LEADS | Siemens"
    ],
    "Tom Reed is the chairman of Siemens. He denied that the firm would cut jobs.": [
        "Tom Reed | LEADS | Siemens"
    ],
    'Tom Reed works for Siemens. "It is not true that we are leaving," he said.': [
        "Tom Reed | WORKS_FOR | Siemens"
    ],
    "Tom Reed works for Siemens. He has never worked for Nokia.": [
        "Tom Reed | WORKS_FOR | Siemens"
    ],
    "Tom Reed works for Siemens. A blog said he had been sacked. The story is false.": [
        "Tom Reed | WORKS_FOR | Siemens"
    ],
    "John Halden was convicted of murdering Tom Reed. He lost his appeal.": [
        "John Halden | KILLED | Tom Reed"
    ],
}

# A word that belongs to one part of the sentence is not applied to another.
MISREAD = {
    "Father John Halden married Anna Lund and Tom Reed in the chapel.": [],
    "The killer of Tom Reed, a member of the IRA, was freed.": [],
    "The man who kidnapped Tom Reed, a Taliban commander, was caught.": [],
    "Tom Reed, a Hamas leader, spoke.": ["Tom Reed | WORKS_FOR | Hamas"],
    "Taliban commander Tom Reed spoke.": ["Tom Reed | WORKS_FOR | Taliban"],
    "Tom Reed joined the Labour Party in 2004.": ["Tom Reed | MEMBER_OF | Labour Party"],
    "Anna Lund's TV husband Tom Reed spoke.": [],
    "Claudia Arden, the chief executive of Siemens, spoke.": ["Claudia Arden | LEADS | Siemens"],
    "Anna Lund attacked Labour's record and party leader Tom Reed is due to speak later.": [],
    "The Green Party met. Party leader Tom Reed spoke.": [],
    "Tom Reed, Labour's head of strategy, spoke.": ["Tom Reed | WORKS_FOR | Labour"],
    "Tom Reed's ex-model wife, Anna Lund, spoke.": ["Anna Lund | SPOUSE_OF | Tom Reed"],
    "Anna Lund's former footballer husband, Tom Reed, spoke.": ["Tom Reed | SPOUSE_OF | Anna Lund"],
    "It revised a deal with German music publisher Bertelsmann's purchase of a stake.": [
        "Bertelsmann | BASED_IN | German"
    ],
}
