"""Recognises people's names and dates of birth, which only show across a column."""

import re
import unicodedata
from collections.abc import Sequence


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Model-written lists of common names, without those that are everyday words or large places.
_GIVEN_NAMES = word_set("""
    aaron adam adrian agnes agnieszka ahmed ahmet aisha alan albert alberto alejandro alessandro alex
    alexander alexandra alexandre alfonso ali alice alicia amanda amber amit amy ana anders andre andrea
    andreas andrew andrzej angela angelo anil anita anja ann anna anne anthony antoine antonio arjun arne
    arthur ashley astrid ayse barbara beatriz ben benjamin bernard bernd beth betty birgit bjorn bob brandon
    brenda brian brigitte brittany bruce bruno camila camille carl carla carlo carlos carmen carol caroline
    catherine charles cheryl chiara chloe chris christian christina christine christopher claire clara
    claude claudia craig cristina crystal cynthia daniel daniela danielle david deborah debra denis denise
    dennis diana diane diego dieter dirk dominique donald donna dorothy douglas dylan eduardo edward elena
    elisa elisabeth elizabeth ella ellen emil emily emma emre enrique eric erik erin ethan eva ewa fatima
    fatma felipe felix fernanda fernando francesca francesco francisco francois frank franz gabriel gabriela
    gary george georg gerard gerhard giovanni giulia giuseppe gloria gregory guillaume gustavo hanna hannah
    hans harry hassan heather heinz helen helena helene helga henri henrik henry hugo ian ines inge ingrid
    irene isabel isabella isabelle ivan jack jacob jacqueline jacques jaime jakub james jamie jan jana jane
    janet jason javier jean jeffrey jennifer jens jeremy jesse jessica jesus jill jiri joan joana joanna
    joao joe joel johan johann johanna johannes john jon jonas jonathan jorge jose josef joseph joshua joyce
    juan judith julia julian julie julien jurgen justin karen kari karin karl katarzyna kate katherine
    kathleen kathryn katie keith kelly kenneth kevin kim kimberly klaus kristin krzysztof kyle larry lars
    laura lauren laurent lea lena leo leon leonardo liam linda lisa lorenzo lori louis louise luca lucas
    lucia lucie lucy luigi luis luisa luiz lukas luke maja manuel manuela marc marcel marcelo marcin marco
    marcos marcus marek margaret maria mariana marie marina mario marion mark markus marta martha martin
    martina mary massimo mateo matteo matthew matthias maurice megan mehmet melanie melissa michael michal
    michel michele michelle miguel mike mohamed mohammed monica monika muhammad mustafa nancy natalia
    natalie nathalie nathan neil nicholas nicola nicolas nicole niels nils nina noah nora ole olga oliver
    olivia olivier omar oscar pablo pamela paola paolo patricia patrick paul paula pavel pawel pedro peter
    petr petra philip philippe pierre pietro pilar piotr priya rachel rafael rahul raj ramon raquel raul
    raymond rebecca renata rene ricardo richard rita robert roberto robin rodrigo roger rolf ronald rosa
    ruth ryan sabine samantha samuel sandra sara sarah scott sean sebastian sergio shannon sharon shawn
    silvia simon simone sofia sonia sophia sophie stefan stefano stephanie stephen steve steven susan
    susanne sven sylvie tammy teresa theo thierry thomas tiago tiffany tim timothy tina tobias todd tom
    tomas tomasz tony tracy travis tyler ursula uwe valentina valerie vanessa vera veronica victor vincent
    vitor walter wayne wei wendy werner william wolfgang yusuf yves zachary zoe zofia
    александр алексей анастасия андрей анна владимир дмитрий екатерина елена иван ирина мария михаил
    наталья николай ольга сергей светлана татьяна юлия
""")
_SURNAMES = word_set("""
    adams allen almeida alvarez alves bailey baker bakker bauer becker bianchi brown campbell carter castro
    chen clark clarke collins cooper costa cruz davies davis diaz dubois dupont durand edwards esposito
    evans ferreira fischer flores garcia gomes gupta hall harris hoffmann hughes jones kaya khan kumar lee
    lefebvre leroy lewis li liu meyer miller mitchell moore moreau moreno morgan morris muller murphy nguyen
    novak nowak oliveira ortiz parker patel pereira phillips ramos reyes ribeiro ricci rivera roberts
    rodrigues rogers romero rossi ruiz russo santos sato schmidt schneider schulz sharma silva singh smit
    smith sousa souza stewart suzuki tanaka taylor torres turner visser vries wagner walker wang ward weber
    williams wright yilmaz young zhang
""")
_SURNAME_ENDING = re.compile(
    "...(s[eo]n|mann|[sc]k[iy]|ska|wicz|czyk|ova|[oe]vic|escu|ez|nen|etti|elli|oglu|[ое]ва?|енко)$"  # noqa: RUF001
)
# Firms, streets and towns are named after people.
_NOT_A_PERSON = word_set("""
    ab ag and as asa avenue bank bv co company corp e east et fort gmbh group inc kg lake llc ltd ltda new
    north nv oy plc port road sa saint san sankt santa santo sao sarl sas sons south spa srl st street
    university west
""")
_NAME_SHAPE = re.compile(r"[^\W\d_]+(?:[ ,.'\u2019-]{1,3}[^\W\d_]+){0,6}\.?")
_EAST_ASIAN_NAME = re.compile(
    "(?:[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马朱胡郭何林高罗郑梁][\u4e00-\u9fff]{1,2}"
    "|[김이박최정강조윤장임][\uac00-\ud7a3]{2}"
    "|(?:佐藤|鈴木|高橋|田中|伊藤|渡辺|山本|中村|小林|加藤|吉田|山田) ?\\w{1,3})"
)
_YEAR_FIRST = re.compile(r"(\d{4})([./-]?)[01]\d\2[0-3]\d(?:[ T]00:00:00\S*)?")
_YEAR_LAST = re.compile(r"[0-3]?\d[./-][0-3]?\d[./-](\d{4})")


def _words(text: str) -> list[str]:
    unaccented = (char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char))
    return re.findall(r"[^\W\d_]+", "".join(unaccented).lower())


_KNOWN_NAMES = frozenset(_words(" ".join(_GIVEN_NAMES | _SURNAMES)))


def is_known_name(word: str) -> bool:
    return word in _KNOWN_NAMES


def is_name_shaped(text: str) -> bool:
    return len(text) <= 60 and _NAME_SHAPE.fullmatch(text) is not None


def _is_name(text: str) -> bool:
    if _EAST_ASIAN_NAME.fullmatch(text):
        return True
    words = _words(text.replace(".", "")) if is_name_shaped(text) else []
    return _NOT_A_PERSON.isdisjoint(words) and any(
        is_known_name(word) or (text[0].isupper() and _SURNAME_ENDING.search(word)) for word in words
    )


def are_names(texts: Sequence[str]) -> bool:
    """The lists are short, so a quarter of the distinct values is enough."""
    distinct = set(texts)
    if sum(map(is_name_shaped, distinct)) < 0.8 * len(distinct):
        return False
    return sum(map(_is_name, distinct)) >= max(3, len(distinct) / 4)


def _year(text: str) -> int | None:
    found = _YEAR_FIRST.fullmatch(text) or _YEAR_LAST.fullmatch(text)
    return int(found[1]) if found else None


def are_dates_of_birth(texts: Sequence[str]) -> bool:
    """Days spread over generations, mostly from before businesses kept their records in databases."""
    distinct = set(texts)
    years = sorted(filter(None, map(_year, distinct)))
    if len(years) < max(10, 0.9 * len(distinct)):
        return False
    tenth = len(years) // 10
    early, middle, late = years[tenth], years[len(years) // 2], years[-1 - tenth]
    # A series by month or by year has few different days of the month.
    varied = len({text[:10][-2:] if text[:4].isdigit() else text[:5] for text in distinct}) > 4
    return varied and early >= 1900 and 1935 <= middle <= 2000 and late - early >= 20
