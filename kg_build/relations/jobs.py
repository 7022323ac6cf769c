"""Whether a noun beside an organization's name makes a job there.

"Norvik engineer" is an employee, and "Norvik critic" is not. Only the nouns listed here make a job,
so an unforeseen noun loses a fact and does not invent one.
"""

import re

from kg_build.relations import vocabulary as v
from kg_build.relations.roles import Role
from newsdata.text import words

# The prepositions that name an employer, whatever the profession: "an analyst at Norvik".
AT_AN_EMPLOYER = ("at", "from", "for", "with")
# "A lawyer for Norvik" has it as a client, and "a negotiator with Norvik" sits across the table.
NOT_AN_EMPLOYER = {
    "for": v.LAWYERS | v.ACTIVISTS | words("prosecutor detective"),
    "with": words("negotiator envoy ambassador partner"),
}


def _names(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b({pattern})\b", re.IGNORECASE | re.VERBOSE)


_PUBLIC_BODY = r"""department|ministry|agency|office|bureau|commission|council|authority|board
    |committee|service|administration|police|court|tribunal|nations|government|un|u\.n|eu|fbi"""
_ACADEMIC = r"""universit\w+|college|school|academy|institut\w+|cent(er|re)|laborator\w+|labs?
    |museum|observatory|hospital|clinic|foundation|society|research|harvard|yale|stanford|oxford
    |cambridge|princeton|mit|nasa"""
_FINANCIAL = r"""bank|securities|capital|partners|associates|consult\w+|invest\w+|asset|markets?
    |research|ratings|insight|analytics|gartner|forrester|idc|ovum|jupiter|barclays|hsbc|ubs|citi\w*
    |equit\w+|abn|ing|nielsen|goldman|morgan|jpmorgan|merrill|nomura|suisse|fitch|moody"""
_MEDIA = r"""news\w*|times|post|journal|herald|tribune|gazette|guardian|telegraph|observer|mail
    |evening|independent|mirror|express|chronicle|daily|weekly|magazine|press|radio|television|tv|channel
    |sports?|bbc|cnn|abc|cbs|nbc|itv|itn|npr|espn|sky|reuters|bloomberg|ap|afp|jazeera"""
# Before these nouns, a name is as often the person's subject as their employer: "Norvik analyst".
# It is the employer only if it is the name of a body that employs such people.
EMPLOYED_BY = (
    (v.JOURNALISTS, _names(_MEDIA)),
    (v.RESEARCHERS, _names(f"{_ACADEMIC}|{_FINANCIAL}|{_PUBLIC_BODY}|{_MEDIA}")),
    (v.LAWYERS | v.INVESTIGATORS, _names(_PUBLIC_BODY)),
    (v.ACTIVISTS, _names(r"party|labou?r|union|greenpeace|amnesty|oxfam|friends|campaign")),
)


def is_insider(word: str, role: Role) -> bool:
    """Whether a role is held inside its target, if the noun is one for a job or a membership."""
    if role.modifiers & v.DEALING_WITH:
        return False
    # "A spokesman on Norvik" speaks about it. One sits on a board or a committee.
    if role.how == "on":
        return role.of_a_part or word in v.MEMBERS | v.LEADERS
    if role.how in AT_AN_EMPLOYER and word not in NOT_AN_EMPLOYER.get(role.how, ()):
        return True
    for professions, employers in EMPLOYED_BY:
        if word in professions:
            own = role.how in ("", "'s") or word not in ("critic", "expert")
            return own and bool(employers.search(role.target.text))
    return word not in v.OUTSIDERS and word not in NOT_AN_EMPLOYER.get(role.how, ())
