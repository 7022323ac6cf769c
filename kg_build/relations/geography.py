"""The little that the rules must know of the world: countries, their parts and their peoples."""

import re

from kg_build.relations.names import Name


def _names(text: str) -> frozenset[str]:
    return frozenset(_key(name) for name in text.split(","))


def _key(name: str) -> str:
    return re.sub(r"[\s.]", "", name).lower()


COUNTRIES = _names(
    """Afghanistan, Albania, Algeria, America, Angola, Argentina, Armenia, Australia, Austria,
    Azerbaijan, Bahamas, Bahrain, Bangladesh, Barbados, Belarus, Belgium, Belize, Benin, Bhutan,
    Bolivia, Bosnia, Botswana, Brazil, Britain, Brunei, Bulgaria, Burkina Faso, Burma, Burundi,
    Cambodia, Cameroon, Canada, Chad, Chile, China, Colombia, Congo, Costa Rica, Croatia, Cuba, Cyprus,
    Czech Republic, Czechoslovakia, Denmark, Ecuador, Egypt, El Salvador, England, Eritrea, Estonia, Ethiopia, Fiji,
    Finland, France, Gabon, Gambia, Georgia, Germany, Ghana, Great Britain, Greece, Guatemala, Guinea,
    Haiti, Holland, Honduras, Hungary, Iceland, India, Indonesia, Iran, Iraq, Ireland, Israel, Italy,
    Ivory Coast, Jamaica, Japan, Jordan, Kazakhstan, Kenya, Kosovo, Kuwait, Laos, Latvia, Lebanon, Liberia, Libya,
    Lithuania, Malaysia, Mali, Malta, Mexico, Moldova, Mongolia, Morocco, Mozambique, Myanmar, Namibia, Nepal,
    Netherlands, New Zealand, Nicaragua, Niger, Nigeria, North Korea, Northern Ireland, Norway, Oman, Pakistan, Panama,
    Paraguay, Peru, Philippines, Poland, Portugal, Qatar, Romania, Russia, Rwanda, Saudi Arabia, Scotland,
    Senegal, Serbia, Singapore, Slovakia, Slovenia, Somalia, South Africa, South Korea, Soviet Union, Spain, Sri Lanka,
    Sudan, Sweden, Switzerland, Syria, Taiwan, Tanzania, Thailand, Tunisia, Turkey, Uganda, UK, Ukraine,
    United Kingdom, United States, US, USA, Uruguay, Venezuela, Vietnam, Wales, Yemen, Yugoslavia, Zambia, Zimbabwe"""
)
STATES = _names(
    """Alabama, Alaska, Arizona, Arkansas, California, Colorado, Connecticut, Delaware, Florida,
    Georgia, Hawaii, Idaho, Illinois, Indiana, Iowa, Kansas, Kentucky, Louisiana, Maine, Maryland,
    Massachusetts, Michigan, Minnesota, Mississippi, Missouri, Montana, Nebraska, Nevada,
    New Hampshire, New Jersey, New Mexico, New York, North Carolina, North Dakota, Ohio, Oklahoma,
    Oregon, Pennsylvania, Rhode Island, South Carolina, South Dakota, Tennessee, Texas, Utah, Vermont,
    Virginia, Washington, West Virginia, Wisconsin, Wyoming, Ala, Ariz, Ark, Calif, Colo, Conn, Del, DC, Fla, Ga, Ill,
    Ind, Kan, Ky, La, Md, Mass, Mich, Minn, Miss, Mo, Mont, Neb, Nev, NH, NJ, NM, NY, NC, ND, Okla,
    Ore, Pa, RI, SC, SD, Tenn, Tex, Vt, Va, Wash, WVa, Wis, Wyo, Alberta, British Columbia, Manitoba,
    Ontario, Quebec, Nova Scotia, Saskatchewan, New South Wales, Queensland, Victoria, Tasmania"""
)
SCHOOL = re.compile(
    r"(?i)universi|college|school|academy|institut|polytechnic|conservato|seminary|[ée]cole|\bstate$"
)


def is_country(name: Name) -> bool:
    return _key(name.text) in COUNTRIES


def is_state(name: Name) -> bool:
    return _key(name.text) in STATES


def is_nationality(name: Name) -> bool:
    return name.kind == "Group"


def is_school(name: Name) -> bool:
    return bool(SCHOOL.search(name.text))
