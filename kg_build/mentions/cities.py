"""The world's capitals and largest cities, by their English names, old spellings included."""

from newsdata.word_sets import phrases

_NAMES = """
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

CITIES = phrases(_NAMES.lower())
LONGEST_CITY = 5
