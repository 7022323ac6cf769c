"""Gazetteers: lists of countries, states and continents, of large cities, and of given names.

Places are read from `places.txt`, with their other English names and their demonyms. Cities and
given names are looked up in lower case.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from newsdata.text import phrases, words

# The world's capitals and then its largest other cities, old spellings included.
_CITY_NAMES = """
Abu Dhabi, Abuja, Accra, Addis Ababa, Algiers, Amman, Amsterdam, Ankara, Antananarivo, Ashgabat,
Asmara, Astana, Asuncion, Athens, Baghdad, Baku, Bamako, Bangkok, Bangui, Banjul, Beijing, Beirut,
Belgrade, Berlin, Bern, Bishkek, Bissau, Bogota, Brasilia, Bratislava, Brazzaville, Brussels,
Bucharest, Budapest, Buenos Aires, Bujumbura, Cairo, Canberra, Caracas, Chisinau, Colombo, Conakry,
Copenhagen, Dakar, Damascus, Dhaka, Dodoma, Doha, Dublin, Dushanbe, Freetown, Gaborone, Guatemala
City, Hanoi, Harare, Havana, Helsinki, Islamabad, Jakarta, Jerusalem, Juba, Kabul, Kampala,
Kathmandu, Khartoum, Kiev, Kigali, Kingston, Kinshasa, Kuala Lumpur, Kuwait City, Kyiv, La Paz,
Libreville, Lilongwe, Lima, Lisbon, Ljubljana, Lome, London, Luanda, Lusaka, Madrid, Managua,
Manama, Manila, Maputo, Maseru, Mbabane, Mexico City, Minsk, Mogadishu, Monrovia, Montevideo,
Moscow, Muscat, Nairobi, New Delhi, Niamey, Nicosia, Nouakchott, Oslo, Ottawa, Ouagadougou, Panama
City, Paramaribo, Paris, Phnom Penh, Podgorica, Port Moresby, Port-au-Prince, Prague, Pretoria,
Pristina, Pyongyang, Quito, Rabat, Reykjavik, Riga, Riyadh, Rome, San Jose, San Salvador, Sanaa,
Santiago, Santo Domingo, Sarajevo, Seoul, Skopje, Sofia, Stockholm, Suva, Taipei, Tallinn, Tashkent,
Tbilisi, Tegucigalpa, Tehran, Tirana, Tokyo, Tripoli, Tunis, Ulaanbaatar, Valletta, Vienna,
Vientiane, Vilnius, Warsaw, Washington, Wellington, Windhoek, Yaounde, Yerevan, Zagreb,

Abidjan, Adelaide, Aleppo, Alexandria, Almaty, Atlanta, Auckland, Baltimore, Bangalore, Barcelona,
Basra, Belfast, Birmingham, Bombay, Bonn, Boston, Brisbane, Calcutta, Calgary, Cape Town, Cardiff,
Casablanca, Chengdu, Chennai, Chicago, Cologne, Dallas, Dar es Salaam, Delhi, Denver, Detroit,
Dubai, Durban, Edinburgh, Frankfurt, Geneva, Glasgow, Guangzhou, Hamburg, Hong Kong, Houston,
Istanbul, Jeddah, Johannesburg, Karachi, Kolkata, Lagos, Lahore, Las Vegas, Los Angeles, Lyon,
Madras, Manchester, Marseille, Melbourne, Miami, Milan, Minneapolis, Montreal, Mumbai, Munich,
Naples, New Orleans, New York, Osaka, Perth, Philadelphia, Phoenix, Pittsburgh, Rio de Janeiro,
Rotterdam, San Diego, San Francisco, Sao Paulo, Seattle, Shanghai, Shenzhen, St. Louis, St.
Petersburg, Sydney, Tel Aviv, The Hague, Toronto, Turin, Vancouver, Wuhan, Yangon, Zurich
"""

CITIES = phrases(_CITY_NAMES.lower())
LONGEST_CITY = 5

# Given names. `Al` is left out: it is as often the Arabic article, as in Al Jazeera.
_MALE = """aaron abdul abdullah adam adrian ahmad ahmed alan albert alberto alejandro alexander
alexei alfred ali alistair allan allen anders andre andreas andrei andrew andy angus anthony
antoine antonio arnold arthur barack barry ben benjamin bernard bernie bill billy bob bobby boris
brad bradley brandon brendan brett brian bruce bruno bryan carl carlo carlos charles charlie
christian christopher chuck clive colin craig dan daniel danny darren dave david dean dennis derek
dick diego dmitry dominic don donald doug douglas duncan dwayne dylan ed eddie eduardo edward
elijah elon emmanuel eric erik ethan eugene fernando francisco francois frank fred frederick
gabriel gareth gary gavin geoff geoffrey george gerald gerard gerhard gerry giovanni glenn gordon
graham greg gregory hans harold harry harvey hassan henry howard hugh hugo ian ibrahim igor isaac
ivan jack jacob jacques jake james jan jared jason javier jay jeff jeffrey jens jeremy jerome jerry
jim jimmy joe joel johan john johnny jon jonathan jorge jose joseph josh joshua juan julian justin
karl keith ken kenneth kenny kevin klaus kurt kyle larry lars lawrence leo leonard lewis liam
lionel louis luca lucas luis luke malcolm manuel marc marco marcus mario mark martin matt matthew
max michael michel mick miguel mike mikhail mitch mohamed mohammad mohammed muhammad nathan neil
nicholas nick nicolas nigel noah norman oliver omar oscar owen pablo paolo patrick paul pedro pete
peter phil philip philippe phillip pierre rafael rahul ralph randy ray raymond ricardo richard rick
ricky rob robbie robert roberto rod rodney roger ron ronald ross roy rudy rupert russell ryan
samuel scott sean sebastian sergei sergio seth shane simon stanley stefan stephen steve steven
stuart ted terry theodore thomas tim timothy todd tom tommy tony travis trevor tyler victor viktor
vincent vladimir walter wayne will william wolfgang zach zachary"""

_FEMALE = """abigail ada alexandra alexandria alice alicia alison amanda amber amelia amy ana
andrea angela angelina ann anna anne annie ashley barbara becky beth betty brenda bridget britney
camilla carla carmen carol caroline carolyn carrie catherine charlotte cherie cheryl chloe
christina christine cindy claire clara clare claudia cynthia daniela debbie deborah debra denise
diana diane donna dorothy elaine eleanor elena elizabeth ella ellen emily emma erica erin eva
fatima fiona frances gloria grace greta hannah heather heidi helen hilary hillary holly ingrid
irene isabel isabella ivanka jackie jacqueline jane janet jen jenna jennifer jenny jessica jill
joan joanna joanne josephine joyce judith judy julia julie kamala karen kate katherine kathleen
kathryn kathy katie katy kirsten kristen kristin kylie laura lauren lena linda lindsay lisa liz
lori louise lucy lydia lynn maggie margaret maria marie marilyn marion martha mary maureen megan
meghan melania melanie melissa michelle miranda molly monica nancy naomi natalie natasha nicola
nicole nikki nina nora olga olivia pam pamela patricia paula penelope priya rachel rebecca rita
rosa rose ruth sally samantha sandra sara sarah serena sharon sheila shirley sofia sonia sophia
sophie stacey stephanie sue susan suzanne sylvia tanya tara teresa tessa theresa tiffany tina
ursula valerie vanessa veronica victoria wendy yvonne zoe"""

_EITHER = "alex cameron casey chris dana jamie jean jesse kelly kim lee leslie pat robin sam taylor"

# Given names that are also places.
_ALSO_PLACES = words(
    """adelaide austin brooklyn chad chelsea dakota florence georgia jordan orlando paris savannah
    sydney virginia"""
)

# The full form comes first.
_SHORT_FORMS = """alexander alex,andrew andy,anthony tony,benjamin ben,bernard bernie,bradley brad
charles charlie chuck,christopher chris,daniel dan danny,david dave,deborah debbie,donald don
douglas doug,edward ed eddie ted,elizabeth liz beth betty,frederick fred,geoffrey geoff,gerald gerry
gregory greg,jacob jake,james jim jimmy,jeffrey jeff,jennifer jen jenny,john johnny,jonathan jon
joseph joe,joshua josh,katherine kate kathy katie,kenneth ken kenny,lawrence larry,margaret maggie
matthew matt,michael mike mick,mitchell mitch,nicholas nick,pamela pam,patrick pat,peter pete
philip phil,raymond ray,rebecca becky,richard dick rick ricky,robert bob bobby rob robbie,ronald ron
rudolph rudy,samuel sam,stephen steve steven,susan sue,thomas tom tommy,timothy tim
william bill billy will,zachary zach,vincent vince,victor vic,walter walt,terence terry,stuart stu
russell russ,rodney rod,oliver olly ollie,nathan nate,leonard len lenny,jessica jess,harold hal
gabriel gabe,francis frank,eugene gene,dennis denny,clifford cliff,barbara barb,alfred alf alfie"""

_GENDERS: dict[str, str | None] = {
    name: gender
    for gender, names in (("male", _MALE), ("female", _FEMALE), (None, _EITHER))
    for name in names.split()
}
_FULL_FORMS = {
    short: forms.split()[0]
    for forms in _SHORT_FORMS.replace("\n", ",").split(",")
    for short in forms.split()
}


@dataclass(frozen=True)
class Place:
    name: str
    country: str | None
    """The country of a state or province, a country's own name, or None."""

    @property
    def is_state(self) -> bool:
        return self.country not in (None, self.name)


# `places.txt` has the American state under this name.
GEORGIA = Place("Georgia", "Georgia")
# The countries of the places that `places.txt` lists as neither a country nor a state.
_COUNTRIES = dict.fromkeys(("England", "Scotland", "Wales", "Northern Ireland"), "United Kingdom")
_COUNTRIES |= dict.fromkeys(("New York", "Los Angeles", "Washington"), "United States")


def place_named(name: str) -> Place | None:
    """The place of a name such as `U.K.` or `Britain`."""
    return _place_tables()[0].get(name.replace(", D", " D"))


def place_of_demonym(name: str) -> Place | None:
    """The place of a word such as `British` or `Britons`."""
    return _place_tables()[1].get(name)


def known_place(name: str) -> Place | None:
    """The place of a name or of a demonym."""
    return place_named(name) or place_of_demonym(name)


def country_of(name: str) -> str | None:
    """The country that a place's name or demonym is, or is in. Georgia may be either of two."""
    place = known_place(name)
    if place is None or place.name == GEORGIA.name:
        return None
    return place.country or _COUNTRIES.get(place.name)


def is_given_name(word: str) -> bool:
    return word in _GENDERS


def is_place_and_given_name(word: str) -> bool:
    return word in _ALSO_PLACES


def usual_gender(given_name: str) -> str | None:
    """`male`, `female` or None. It only serves to tell `Mr Quill` from `Mrs Quill`."""
    return _GENDERS.get(given_name)


def full_form(given_name: str) -> str:
    """`william` for `bill`; any other name as it is."""
    return _FULL_FORMS.get(given_name, given_name)


@cache
def _place_tables() -> tuple[dict[str, Place], dict[str, Place]]:
    """The places by name, and by demonym."""
    names, demonyms = {}, {}
    heading = ""
    for line in Path(__file__).with_name("places.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif not line.startswith("#"):
            name, others, people = line.split("|")
            place = Place(name, {"countries": name, "other": None}.get(heading, heading))
            for spelling in filter(None, [name, *others.split(",")]):
                names[spelling] = place
                if spelling.isupper() and spelling.isalpha():
                    names[".".join(spelling)] = names[".".join(spelling) + "."] = place
            for spelling in filter(None, people.split(",")):
                demonyms[spelling] = place
                # The plural of a state's demonym is as often a team: the Texans.
                if not place.is_state:
                    demonyms[spelling + "s"] = place
    return _with_capitals(names), _with_capitals(demonyms)


def _with_capitals(table: dict[str, Place]) -> dict[str, Place]:
    return {spelling.upper(): place for spelling, place in table.items()} | table
