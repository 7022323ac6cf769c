"""Sentences, and what each states. A fact is written "subject | relation or predicate | object"."""


def comparable(fact: str) -> str:
    """One form for two facts that say the same: work or membership, and spouses in either order."""
    subject, relation, target = fact.replace("MEMBER_OF", "WORKS_FOR").split(" | ")
    if relation.endswith("SPOUSE_OF"):
        subject, target = sorted((subject, target))
    return " | ".join((subject.lower(), relation, target.lower()))


STATED = {
    "Siemens chairman Tom Reed will resign in May.": ["Tom Reed | LEADS | Siemens"],
    "Siemens chairman Tom Reed resigned from the golf club.": ["Tom Reed | LEADS | Siemens"],
    "Ada Quill, the chairman of the Norvik Shipping Association (NSA), spoke.": [
        "Ada Quill | LEADS | Norvik Shipping Association"
    ],
    "He was treated at Halden Memorial Hospital in Leeds.": [
        "Halden Memorial Hospital | BASED_IN | Leeds"
    ],
    "Ada Quill works for Norvik Inc. as a chemist.": ["Ada Quill | WORKS_FOR | Norvik Inc."],
    "Siemens spokeswoman Ada Quill declined to comment.": ["Ada Quill | WORKS_FOR | Siemens"],
    "Prices will rise, said Tom Reed, an economist at Barclays.": [
        "Tom Reed | WORKS_FOR | Barclays"
    ],
    "Prices will rise, said Tom Reed of Barclays.": ["Tom Reed | WORKS_FOR | Barclays"],
    "Tom Reed, the vice president of Siemens, spoke.": ["Tom Reed | WORKS_FOR | Siemens"],
    "Tom Reed is the head of Siemens's mining division.": ["Tom Reed | WORKS_FOR | Siemens"],
    "Ada Quill, the chief executive of Siemens, spoke.": ["Ada Quill | LEADS | Siemens"],
    "The chairman of Siemens, Tom Reed, spoke on Monday.": ["Tom Reed | LEADS | Siemens"],
    "Tom Reed was named chairman of Siemens.": ["Tom Reed | LEADS | Siemens"],
    "Siemens, which is led by Tom Reed, cut its forecast.": ["Tom Reed | LEADS | Siemens"],
    "President Tom Reed of Kenya spoke.": ["Tom Reed | LEADS | Kenya"],
    "Tom Reed is a member of the Labour Party.": ["Tom Reed | MEMBER_OF | Labour Party"],
    "Labour MP Anna Lund spoke on Monday.": ["Anna Lund | MEMBER_OF | Labour"],
    "Arsenal striker Tom Reed scored twice.": ["Tom Reed | MEMBER_OF | Arsenal"],
    "Norvik Inc. was founded by Tom Reed and Anna Lund.": [
        "Tom Reed | FOUNDED | Norvik Inc.",
        "Anna Lund | FOUNDED | Norvik Inc.",
    ],
    "Tom Reed, founder and chairman of Siemens, spoke.": [
        "Tom Reed | FOUNDED | Siemens",
        "Tom Reed | LEADS | Siemens",
    ],
    "Siemens has bought Halden Corp. for $2 billion.": ["Siemens | OWNS | Halden Corp."],
    "Halden Corp., a subsidiary of Siemens, makes pumps.": [
        "Halden Corp. | SUBSIDIARY_OF | Siemens"
    ],
    "Siemens is the parent company of Halden Corp. and makes pumps.": [
        "Halden Corp. | SUBSIDIARY_OF | Siemens"
    ],
    "Norvik Inc. is based in Salem, Oregon.": [
        "Norvik Inc. | BASED_IN | Salem",
        "Norvik Inc. | BASED_IN | Oregon",
        "Salem | LOCATED_IN | Oregon",
    ],
    "Oslo-based Norvik Inc. cut its forecast.": ["Norvik Inc. | BASED_IN | Oslo"],
    "Germany's Siemens cut its forecast.": ["Siemens | BASED_IN | Germany"],
    "Oslo AFTENAVISEN in Norwegian": ["AFTENAVISEN | BASED_IN | Oslo"],
    "TROMSO, Norway (AP) - Snow fell all night.": ["TROMSO | LOCATED_IN | Norway"],
    "They flew to Oslo, the capital of Norway.": ["Oslo | LOCATED_IN | Norway"],
    "Tom Reed, who lives in Leeds, saw the fire.": ["Tom Reed | LIVES_IN | Leeds"],
    "Siemens will appeal, a company spokesman, Tom Reed, said.": ["Tom Reed | WORKS_FOR | Siemens"],
    "Tom Reed lives and works in Leeds.": ["Tom Reed | LIVES_IN | Leeds"],
    "Tom Reed, 54, of Leeds, saw the fire.": ["Tom Reed | LIVES_IN | Leeds"],
    "Anna Lund (born 3 May 1970 in Bergen) paints ships.": ["Anna Lund | BORN_IN | Bergen"],
    "Anna Lund is a Norwegian painter.": ["Anna Lund | CITIZEN_OF | Norwegian"],
    "Anna Lund graduated from Yale University in 1992.": [
        "Anna Lund | EDUCATED_AT | Yale University"
    ],
    "Tom Reed and his wife, Anna Lund, arrived.": ["Anna Lund | SPOUSE_OF | Tom Reed"],
    "Anna Lund is the daughter of Tom Reed.": ["Anna Lund | CHILD_OF | Tom Reed"],
    "Anna Lund's father, Tom Reed, arrived.": ["Anna Lund | CHILD_OF | Tom Reed"],
    "Tom Reed was murdered by John Halden in 1990.": ["John Halden | KILLED | Tom Reed"],
    "John Halden was convicted of the murder of Tom Reed.": ["John Halden | KILLED | Tom Reed"],
    "A jury found John Halden guilty of murdering Tom Reed.": ["John Halden | KILLED | Tom Reed"],
    "John Halden fatally shot Tom Reed in 1990.": ["John Halden | KILLED | Tom Reed"],
    "Siemens said that it had bought Halden Corp. in May.": ["Siemens | OWNS | Halden Corp."],
    "Anna Lund wrote the novel Winter Harbour.": ["Anna Lund | CREATED | Winter Harbour"],
    "Tom Reed stars in the film Winter Harbour.": ["Tom Reed | APPEARS_IN | Winter Harbour"],
    "Home Secretary Ada Quill spoke on Monday.": ["Ada Quill | HOLDS | Home Secretary"],
    "Siemens was sued by Microsoft on Monday.": ["Microsoft | sues | Siemens"],
    "Tom Reed met with Anna Lund on Monday.": ["Tom Reed | meets with | Anna Lund"],
    "Siemens rejected Microsoft's bid.": ["Siemens | rejects bid of | Microsoft"],
    "Siemens has made an offer for Nokia.": ["Siemens | makes offer for | Nokia"],
    "Tom Reed, head of retail services at Siemens, spoke.": ["Tom Reed | WORKS_FOR | Siemens"],
    "Siemens signed a deal with Microsoft.": ["Siemens | signs deal with | Microsoft"],
    "Anna Lund spoke on Monday. She lives in Bergen.": ["Anna Lund | LIVES_IN | Bergen"],
}

ENDED = {
    "Anna Lund, the chairman of Siemens, resigned on Monday.": ["Anna Lund | LEADS | Siemens"],
    "Siemens chairman Tom Reed has stepped down.": ["Tom Reed | LEADS | Siemens"],
    "Microsoft's chief executive, Tom Reed, was fired.": ["Tom Reed | LEADS | Microsoft"],
    "Anna Lund was married to Tom Reed until 2015.": ["Anna Lund | SPOUSE_OF | Tom Reed"],
    "Tom Reed, the former chairman of Siemens, spoke.": ["Tom Reed | LEADS | Siemens"],
    "Tom Reed worked for Siemens until 2001.": ["Tom Reed | WORKS_FOR | Siemens"],
    "Tom Reed no longer works for Siemens.": ["Tom Reed | WORKS_FOR | Siemens"],
    "Tom Reed resigned as chairman of Siemens.": ["Tom Reed | LEADS | Siemens"],
    "Tom Reed divorced Anna Lund in 2001.": ["Tom Reed | SPOUSE_OF | Anna Lund"],
}

NOT_STATED = [
    # A stance
    "The council will be headed by the royalist anti-Taliban commander Tom Reed.",
    "Pro-Microsoft leader Anna Lund spoke on Monday.",
    "The anti-NATO spokesman Tom Reed resigned.",
    # Denied
    "The story that Siemens owns Microsoft was denied by the company.",
    "The report that Nokia bought Siemens is untrue.",
    "The idea that Tom Reed works for Siemens amused them.",
    "Hackers posted a fake statement saying that Siemens had bought Microsoft.",
    "A forged letter said that Anna Lund founded Nokia.",
    "The paper reported that Siemens owns Nokia, but retracted the story within a day or two.",
    "She denied that Ada Quill works for Norvik.",
    "Tom Reed does not work for Siemens.",
    "Tom Reed has never lived in Leeds.",
    "Tom Reed is not the chairman of Siemens.",
    "It is not true that Siemens bought Microsoft.",
    "Neither Tom Reed nor Anna Lund works for Siemens.",
    "Reports that Siemens bought Microsoft are false.",
    "Siemens bought Microsoft, according to a rumour.",
    "Tom Reed denied working for Siemens.",
    "Nobody said that Tom Reed works for Siemens.",
    "Tom Reed was not born in Leeds.",
    "There is no evidence that Tom Reed lives in Leeds.",
    "Tom Reed failed to become chairman of Siemens.",
    # Supposed or planned
    "Norvik may buy Halden.",
    "Siemens plans to buy Microsoft.",
    "Siemens will buy Microsoft next year.",
    "Siemens to buy Microsoft",
    "Siemens Set To Acquire Microsoft",
    "Siemens has agreed to acquire Microsoft.",
    "Siemens is buying Microsoft.",
    "Siemens is considering buying Microsoft.",
    "If Siemens buys Microsoft, prices will rise.",
    "Prices will rise when Siemens buys Microsoft.",
    "Had Siemens bought Microsoft, prices would have risen.",
    "Siemens could sue Microsoft and buy Nokia.",
    "Siemens almost bought Microsoft.",
    "Analysts expect Siemens to buy Microsoft.",
    "Suppose Tom Reed works for Siemens.",
    "Tom Reed, the likely next chairman of Siemens, spoke.",
    "Tom Reed is running for mayor of Leeds.",
    "Tom Reed wants to be chairman of Siemens.",
    "Siemens or Nokia owns Microsoft.",
    # Alleged
    "Siemens reportedly bought Microsoft.",
    "Tom Reed is said to live in Leeds.",
    "Critics claim that Tom Reed works for Siemens.",
    "Tom Reed works for Siemens, critics claim.",
    # Asked
    "Does Tom Reed work for Siemens?",
    "Did Siemens buy Microsoft",
    "Is Tom Reed the chairman of Siemens?",
    "She asked whether Tom Reed works for Siemens.",
    # No relation at all
    "They toured Sweden, Norway and Finland.",
    "They toured London, Paris and Rome.",
    "They played in Toronto, South Korea and Madrid.",
    "They toured Ohio, Texas and Maine.",
    "Tom Reed is the son-in-law of Anna Lund.",
    "Tom Reed, UK",
    # A pronoun that could mean either
    "Tom Reed and John Halden spoke. He lives in Leeds.",
    "Mr Reed spoke on Monday. She lives in Leeds.",
    "A friend of Tom Reed spoke. He lives in Leeds.",
    "Tom Reed spoke on Monday. She lives in Leeds.",
]

NO_KILLING = [
    "Tom Reed was sent off after killing the ball and Anna Lund scored the penalty.",
    "John Halden allegedly killed Tom Reed.",
    "John Halden is accused of killing Tom Reed.",
    "John Halden was charged with the murder of Tom Reed.",
    "John Halden was arrested for the murder of Tom Reed.",
    "John Halden was acquitted of murdering Tom Reed.",
    "John Halden was found not guilty of murdering Tom Reed.",
    "John Halden pleaded not guilty to the murder of Tom Reed.",
    "John Halden was wrongly convicted of killing Tom Reed.",
    "John Halden could be convicted of killing Tom Reed.",
    "If convicted of killing Tom Reed, John Halden faces life.",
    "John Halden was convicted of the attempted murder of Tom Reed.",
    "John Halden was convicted of plotting to kill Tom Reed.",
    "John Halden was convicted of perjury in the murder of Tom Reed.",
    "John Halden faces a life sentence for the murder of Tom Reed.",
    "John Halden was jailed on suspicion of killing Tom Reed.",
    "John Halden was jailed in the killing of Tom Reed.",
    "Police say John Halden killed Tom Reed.",
    "John Halden killed Tom Reed, police said.",
    "John Halden Killed Tom Reed: Police",
    "Police: John Halden killed Tom Reed",
    "Police believe that John Halden killed Tom Reed.",
    "Police arrested John Halden, who they say killed Tom Reed.",
    "According to a witness, John Halden killed Tom Reed.",
    '"John Halden killed Tom Reed," the widow shouted.',
    "John Halden, the alleged killer of Tom Reed, was freed.",
    "Police said John Halden is the killer of Tom Reed.",
    "John Halden threatened to kill Tom Reed.",
    "John Halden shot Tom Reed, who survived.",
    "John Halden nearly killed Tom Reed.",
    "John Halden did not kill Tom Reed.",
    "Did John Halden kill Tom Reed?",
    "John Halden killed Tom Reed's bill.",
    "John Halden killed Tom Reed in the debate.",
    "John Halden testified that Anna Lund killed Tom Reed.",
    "Police said John Halden confessed to killing Tom Reed.",
    "Police said John Halden killed Tom Reed's son.",
    "Police said John Halden assaulted Tom Reed.",
    "A lawsuit says John Halden killed Tom Reed.",
]
