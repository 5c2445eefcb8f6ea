"""A finding's word that is used in another sense, as "fall" is in "last fall"."""

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.vocabulary import Word
from rationale_hf.text.spacing import spaced

_FAINT = r"(?:sound|respiration|pulse|signal|echo|enhancement)e?s?"
# A word for a finding that names only a likeness or a technique, as in "enhanced CT". "Edema-like signal" is edema.
_IS_NO_SUCH = spaced(
    r"(?<=\b(?:pseudo|anti)-)|(?!o?edema)\w+-like\b|\w+[ -]weighted\b"
    r"|\w+-(?:resistant|susceptible|sparing|shaped)\b|(?:weak|pale)(?:ly)? (?:\w+ )?(?:pulse|stool|cytopl|stain|posi)"
    rf"|weak (?:\w+ )?{_FAINT}|(?<=\b{_FAINT} (?:is|are|was|were) (?:\w+ )?)weak"
    # To drink is to drink alcohol only where nothing else is drunk.
    r"|(?<=\b(?:eat\w* (?:or|and)|to|[ai]|soft|energy) )drink\w*(?! alcohol)"
    r"|drink(?:s|ing)?\b(?! ?(?:$|\w+ \w+ ago|[.,;:)]|(?:n?or|and|for|since|per|a (?:day|week)"
    r"|\w+ly|alcohol|beer|wine|spirits)\b))"
    r"|(?<=\b(?:stones?|calcul\w+|clots?|fragments?|worms?|tissue) (?:\w+ ){0,2})pass\w+ out"
    r"|broke\b(?! (?:his|her|my|their|both|several|two|three|four|\d|an? (?:rib|bone)))"
    r"|(?<=\b(?:cleaned|cleansed|prepped|swabbed|wiped|disinfected|fixed) (?:with|in) (?:\S+ )?)(?:alcohol|ethanol)"
    r"|f[ae]ll\w* (?:asleep|ill|sick|pregnant)|anxious to"
    r"|(?<=\b(?:last|this|next) )fall\b|fall in (?:\w+ ){0,2}(?:\w*globin|Hb|pressure|BP|counts?|levels?)\b"
    r"|smok\w+ (?:marijuana|cannabis|weed|crack|cocaine|meth|heroin)(?!\w* (?:and|or) (?:tobacco|cigar))"
    r"|(?<=\b(?:well|(?:adequate|normal|(?:sub)?optimal|physiological)(?:ly)?|contrast) )(?:opacifi|disten[dst])"
    r"|(?<=\bDr\.? )(?-i:\p{Lu}\p{Ll})"
    # A department.
    r"|(?:neuro)?surgery (?:(?:was|is) )?(?:consult|recommend(?:s|ed(?= (?!by|for|in|to|and|but)\w))|following(?! \w))"
    r"|(?<=\b(?:consult(?:ed)?|referr?(?:ed|al)? to|(?:seen|evaluated) by|(?:discussed|up) with) (?:\w+ )?)"
    r"(?:\w+ )?(?:neuro)?surgery"
    r"|infectious diseases? (?:(?:was|were|is) )?(?:consult|recommend|following|team|service|dep|division|unit|ward)"
    r"|on HD ?#?\d|TB(?::| of| was)? \d+\.\d(?! ?(?:y|mo))"  # a hospital day, and total bilirubin
    r"|shocks? (?:(?:was|were) )?(?:delivered|advised)|shocked (?:with|at|once|twice|\w+ times)"
    r"|(?<=\b(?:born|delivered) (?:\w+ ){1,6})gestation|(?<=\b(?:LC|GC|TOF|Vitek)[ /-](?:MS/)?)MS"
    r"|paralytics?\b(?! ileus)|ligation-dependent|antiplatelet antibod"
    r"|(?<=\b(?:A?ICD|defibrillator|DC|electric(?:al)?) )shock"
    r"|(?<=\b(?:\w*globin|Hg?b|Hct|pressure|BP|counts?|levels?|platelets|sodium|creatinine|sats?) (?:had )?)"
    r"(?<!(?:ground|same|multi)[ -]level )f[ae]ll"
    r"|(?<=\b(?:veins?|sinus|kidneys?|ducts?|fistula|which|that) (?:\w+ly )?)drains?\b"
    r"|ground[ -]glass (?:echo|nucle|hepatocyte|matrix|cytoplasm)"
    # A step of an operation.
    r"|(?<=\b(?:CO2|establish\w+|creat\w+|insufflat\w+) (?:an? |the )?)pneumoperitoneum"
    r"|pneumoperitoneum (?:\w+ ){0,3}(?:established|created|achieved|obtained|induced|maintained|released|evacuated)"
    r"|(?<=\bflushed with )heparin|(?<=\d ?(?:J|joules?) )shock"
    r"|(?<=\b(?:urine|stool|specimen|sample|data) )collection(?! (?:in|around|within|measur))"
    r"|collections? (?:time|date|tubes?|was (?:performed|done))"
    r"|collections? of (?:\w+ )?(?:\w+cytes|cells|macrophages|gas|air)\b"
    r"|(?<=\b(?:images?|data|slices) (?:\w+ ){0,2}|\b(?:3-?D|multiplanar|MIP|coronal|sagittal|CT) )reconstruct"
    r"|Bloom(?:[ -]| and )Richardson"
    # A body's name.
    r"|(?-i:Cancer (?:Society|Network|Institute|Control|Registry)|(?<=Committee on )Cancer)"
    r"|f[ae]ll\w* (?:to|by|from(?= \S+ (?:\S+ )?to \d)) \d"  # "creatinine fell to 98"
    r"|(?:(?:non|contrast)[ -]?)?enhanced (?:(?!(?:on|in|at|by|after)\b)[\w-]+ ){0,2}?"
    r"(?:CT|MRI?|T1|comput|magnetic|ultraso|US\b|scan|imag|stud|sequence|exam|radiogra|sonogra|angiogra|views?\b)",
    regex.I,
)
_AS_A_TREATMENT = spaced(
    r"(?:(?<=\b(?:completed|finished|started|s/p|post"
    r"|(?:chemo\w*|surgery|\w+ectomy),? (?:and|or|with|followed by)) )\w+"
    r"|\w+(?= and chemo))\b(?! (?:exposure|dose|onc))",
    regex.I,
)
_OF_A_MOOD = spaced(
    r"(?<=\b(?:(?:s?he|patient|I) (?:is|was|am|has been|became)|fe(?:els?|lt|eling)) (?:\w+ly |very |more )?)depressed",
    regex.I,
)
# A word's concepts, where it has another sense, and the concept of that sense.
_SENSES: dict[tuple[str, ...], tuple[regex.Pattern, str]] = {
    ("radiation",): (_AS_A_TREATMENT, "radiotherapy"),
    ("low",): (_OF_A_MOOD, "depression"),
}


def other_sense(text: str, word: Word) -> str | None:
    """The concept that it stands for here, if that is not its usual one."""
    sense = _SENSES.get(word.concepts)
    return sense[1] if sense and sense[0].match(text, word.start) else None


def is_no_such(text: str, word: Word, lexicon: Lexicon) -> bool:
    if word.concepts == ("kg",):  # "down to 300 mOsm/kg" is no loss of weight
        return text[: word.start].endswith("/")
    names = (word.denies or word.concepts[-1] in lexicon.things) and "like" not in word.concepts[-1].split()
    return bool(names and _IS_NO_SUCH.match(text, word.start))
