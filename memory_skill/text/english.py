"""English wording, and the list of all that a language can define. Another language may leave any constant out.

A raw string is a regular expression, in which a line break and the indentation after it are ignored. A plain string is
a list of words, in which `_` stands for a space, or of characters where its name says so. Hints spare most text a slow
pattern: whatever the pattern matches must hold one. Without hints, the pattern is always tried.
"""

from .patterns import CLAUSE_START, IDENTIFIER, YEAR

CODE = "en"
SCRIPT = ()  # the first and last character of its script, unless that is Latin

# --- Text that the product writes ---
# The headings that the product writes, as a file in Traditional Chinese has them.
TRADITIONAL_TITLES = dict[str, str]()
SECTION_TITLES = {
    "preference": "Preferences", "convention": "Conventions", "decision": "Decisions", "lesson": "Lessons",
    "correction": "Corrections", "identity_core": "Identity", "task": "Tasks", "reference": "References",
    "fact": "Facts", "log": "Notes", "more": "More",
}  # fmt: skip

# --- Search terms ---
# Never indexed. They also tell apart languages that share the Latin script.
STOP_WORDS = """a about above after again all also am an and any anything are as at be because been before being below
    between both but by can could did do does doing done down during each either else etc ever few for from further get
    gets got had has have having he her here hers herself him himself his how i if in into is it its itself just let
    lets may me might more most much must my myself no nor not of off on once one only or other others our ours out over
    own please really s same shall she should so some something such t than that the their theirs them themselves then
    there these they thing things this those through to too under until up upon us very was we were what when where
    whether which while who whom whose why will with would yet you your yours yourself dont doesnt didnt isnt cant wont
    im ive"""
STOP_CHARACTERS = ""  # the same for single characters
_IRREGULAR_VERBS = """go went gone; buy bought; build built; break broke broken; bring brought; choose chose chosen;
    come came; draw drew drawn; drive drove driven; eat ate eaten; feel felt; find found; fly flew flown;
    forget forgot forgotten; give gave given; grow grew grown; hear heard; hold held; keep kept; know knew known;
    lose lost; make made; meet met; pay paid; run ran; say said; see saw seen; sell sold; send sent; sing sang sung;
    sleep slept; speak spoke spoken; spend spent; swim swam; take took taken; teach taught; tell told; think thought;
    throw threw thrown; wear wore worn; win won; write wrote written; begin began begun; catch caught; ride rode ridden;
    freeze froze frozen; hide hid hidden"""
# Forms that the stemmer cannot reduce, each after its base form.
IRREGULAR_FORMS = f"""{_IRREGULAR_VERBS}; child children; person people; man men; woman women; mouse mice; foot feet;
    tooth teeth; index indices"""
# They frame a request and say nothing of its subject.
FRAMING_WORDS = """recommend suggest help tell know think want need like look try give show good great best nice sure
    okay ok yes thanks thank hi hello hey well kind type sort way make go mention say many lot bit maybe now right
    sounds actually still even let us one new use"""
# So frequent in any text that sharing one says little.
COMMON_WORDS = """able actually add ago ahead almost already always amazing another anyone appreciate around ask awesome
    away back bad base begin believe big bring call case change check clear close code come complete consider continue
    cool correct couple create current day definitely detail different easy end enjoy enough especially every everything
    exactly example excite explain explore far fast feel file finally find fine finish first fix focus follow free full
    fun function glad happen happy hard hear high hope hour idea important include instead interest issue keep last late
    learn least leave less life line list little live long love main matter mean mind minute moment month morning move
    name never next night note number offer often old open option part people perfect pick place plan play point
    possible pretty probably problem provide put question quick quite rather read ready real reason remember result run
    second see seem set share short side simple since small someone soon sorry specific start stay step stop stuff super
    take talk thought three time today together top totally true turn two understand update user wait week whole without
    wonder word work world worry write wrong wow yeah year yet"""
# They mark advice and say nothing of its subject.
ADVICE_WORDS = "always never avoid prefer instead remember lesson first every rather otherwise since without"
GENERIC_WORDS = "layer project now current currently repo team number default"  # not part of a statement's subject
FUNCTION_WORDS = r""  # the same, cut out of unspaced text
USER_WORDS = "user"  # what a model calls the user

# --- Dates and periods ---
MONTHS = "january february march april may june july august september october november december"
_MONTH = r"""jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?
    |oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"""
AMBIGUOUS_MONTH = r"[a-z]{3,5}"  # no date when it stands alone: "may" is a verb, "jan" a name
# A digit after a group's name lets the name be used twice.
DATE = rf"""(?:(?<![a-z])(?P<month>{_MONTH})\.?[-_ ](?P<day>\d\d?)(?:st|nd|rd|th)?|(?P<day2>\d\d?)(?:st|nd|rd
    |th)?[-_ ](?P<month2>{_MONTH})),?[-_./ ](?P<year>{YEAR})"""
DATE_STAMP = r""  # a date that opens an entry, other than in digits alone
MODEL_DATE = r""  # what a model writes for "yesterday", other than in digits alone
DATE_CHARACTERS = ""  # what stands between the numbers of a date
# They show that an entry says when something happened.
TIME_WORDS = """yesterday today tomorrow tonight ago last next recently week weekend month year monday tuesday wednesday
    thursday friday saturday sunday"""
DAY_WORDS = MONTHS  # they too may be part of a named day
ASKS_WHEN = r"^\W*(?:when|how long|(?:what|which) (?:year|month|day|date))\b"
SINCE = r"\bsince (?:the )?"  # it leads in a period that runs up to today
_COUNT = r"\d{1,3}|a few|few|couple of|a|one|two|three|four|five|six|seven|eight|nine|ten"
RELATIVE_DAY = r"""\b(?:day before yesterday|day after tomorrow|today|yesterday|tomorrow|last night|this morning
    |tonight)\b"""
RELATIVE_WEEKDAY = r"\b(?:last|next) (?:mon|tues|wednes|thurs|fri|satur|sun)day\b"
RELATIVE_HINTS = "yesterday tomorrow last_ next_"  # of those that are not today
# dates.py lists the groups. The tables below give the meaning of the words in them.
PERIOD = rf"""\b(?:(?P<part>early|late|mid|(?:middle|beginning|start|end|first week|second week|last week) of)[- ]
    |(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?|(?P<lead>in|during|of|since|last|this|and|to|between|from
    |until) )?(?P<month>{_MONTH})\b(?:\.? (?P<day2>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>{YEAR}))?
    |(?P<word>{RELATIVE_DAY})
    |\b(?P<ago>{_COUNT}) (?P<unit>day|week|month|year)s? ago|\b(?:last|past) (?P<past>{_COUNT}) (?P<unit2>day|week
    |month)s|\b(?P<which>last|this|(?P<to_date>past)) (?P<calendar>(?P<weekend>weekend)|week|month|year)\b(?! of)
    |\b(?:last|on|(?P<coming>next)) (?P<weekday>monday|tuesday|wednesday|thursday|friday|saturday|sunday)\b
    |\b(?:in|last|this|during)(?: the)? (?P<span>spring|summer|autumn|fall|winter)(?:(?: of)? (?P<year2>{YEAR}))?
    |\b(?:in|during) (?P<year3>{YEAR})\b"""
PERIOD_HINT = r"""\d|day\b|week|month|year|night|morning|morrow|spring|summer|autumn|fall|winter
    |\b(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)(?:\b|uary|ruary|ch|il|[ety]\b|ust|[teo]{1,2}m?ber)"""
RANGE_WORD = r"to|until|through"
VAGUE_NUMBERS = {"a": 1, "few": 3, "a few": 3, "couple of": 2}
DAYS_IN_UNIT = {"day": 1, "week": 7, "month": 30, "year": 365}
DAYS_AGO = {
    "today": 0, "this morning": 0, "tonight": 0, "yesterday": 1, "last night": 1, "day before yesterday": 2,
    "tomorrow": -1, "day after tomorrow": -2,
}  # fmt: skip
UNITS_AGO = {"this": 0, "last": 1, "past": 1}
WEEKDAYS = {"monday": 0, "tuesday": 1, "wednesday": 2, "thursday": 3, "friday": 4, "saturday": 5, "sunday": 6}
PARTS_OF_MONTH = {
    "early": (1, 10), "beginning of": (1, 10), "start of": (1, 10), "mid": (10, 21), "middle of": (10, 21),
    "late": (20, 31), "end of": (21, 31), "first week of": (1, 7), "second week of": (8, 14), "last week of": (24, 31),
}  # fmt: skip
PARTS_OF_YEAR = {"spring": (3, 5), "summer": (6, 8), "autumn": (9, 11), "fall": (9, 11), "winter": (12, 14)}

# --- Headings, types and states ---
# Other names for our types.
TYPE_ALIASES = {"user": "preference", "feedback": "correction", "project": "fact", "rule": "convention", "todo": "task"}
# A heading types its entries when it ends in one of these, or is one.
TYPE_HEADINGS = {
    "task": r"\b(?:to-?dos?|tasks|next steps?|open (?:items|questions|issues)|known issues|backlog|wip)",
    "preference": r"\b(?:prefer(?:ence)?s?|likes|about (?:me|the user))|^user",
    "convention": r"""\b(?:conventions?|rules|standards|guidelines|polic(?:y|ies)|constraints|principles)
        |^(?:always|never|don't|do not)\b.*""",
    "decision": r"\b(?:decisions?|adrs?)",
    "lesson": r"\b(?:lessons?|gotchas?|pitfalls?|takeaways?|learn(?:ings|ed|t)|caveats)",
    "correction": r"\b(?:corrections?|feedback)",
    "identity_core": r"^(?:identity|persona|who i am)",
    "reference": r"^(?:references?|links|resources)",
}
# What may follow that word in the title of a list.
TITLE_ENDING = r""" (?:learn(?:ed|t)|made|taken|list|log|summary|so far|today|(?:for|from|on|about|of|to|in
    |when) [^:：\n]{1,200})"""
PREPOSITION = r"(?:for|from|on|of|to|in) "  # such an ending makes no label: "Decision to make:"
TITLE_JOINT = r" and "
# The title of a piece of work, whatever word it ends in.
WORK_TITLE = r"""^(?:fix(?:e[sd]|ing)?|add(?:ed|ing)?|updat(?:e|ed|ing)|remov(?:e|ed|ing)|refactor(?:ed|ing)?|rewr[io]te
    |clean(?:ed|ing)?(?: ?up)?|migrat(?:e|ed|ing)|implement(?:ed|ing)?|debug(?:ged|ging)?|investigat(?:e|ed|ing)
    |audit(?:ed|ing)?|review(?:ed|ing)|tun(?:e|ed|ing)|chang(?:ed|ing)|work(?:ed|ing)? on|complete[d]|finished)\b
    |\b(?:clean-?up|fix(?:es)?|refactor|rewrite|rework|overhaul|batch|round|pass)$"""
CAVEATS = r"caveats"  # under a task they are about that task, and no lesson
# After "Deleted" in "Deleted rows must stay" comes the sentence's real verb.
_NO_OTHER_VERB = r"(?!(?: \w+){1,2} (?:must|should|are|is|go|stay|need|never|always)\b)"
# A line that reports finished work.
WORK_REPORT = rf"""^\W{{0,4}}(?:(?:i|we)(?:'ve| have)? )?(?:added|removed|deleted|fixed|updated|renamed|refactored
    |rewrote|wrote|created|implemented|merged|pushed|committed|deployed|shipped|ran|reran|cleaned|bumped|finished|completed
    |verified|tested|reviewed|moved|replaced|enabled|disabled|changed|installed|migrated|upgraded)\b
    {_NO_OTHER_VERB}"""
_PAST = "|".join(forms.split()[1] for forms in _IRREGULAR_VERBS.split(";"))
# The main verb is in the past, and no clause draws a conclusion. The match takes in what only looks like an order.
PAST_TENSE = rf"""^\W{{0,4}}(?:(?:i|we)(?:'ve| have)? )?(?:never )?(?:(?!embed\b)\w{{2,}}[^e\W]ed|{_PAST}|got|had|did
    |didn't)(?= ){_NO_OTHER_VERB}(?!.*(?:[:;]|\b(?:that|so|because)\b))"""
LABEL_PREFIX = r"(?:key|main|final|design) "  # before a word of TYPE_HEADINGS, in a label such as "Key lesson:"
TYPE_WORDING = {
    "task": r"^(?:\[[ x]\] |(?:todo|wip|next|next steps?)\s?[:：])|[(（]in progress[)）]",
    "correction": r"^\**correction",
    "lesson": r"^\**(?:lesson|gotcha|pitfall|til\b|learned|beware)|\bturns out\b",
    "preference": r"""\b(?:(?:i|user|we) (?:\w+ly )?(?:prefers?|likes?|dislikes?|hates?|avoids?|favou?rs?)\b
        |i (?:do not|don['’]t) (?:like|want|enjoy))|^\**(?:prefer|preferences?\b)""",
    "decision": r"\b(?:decided|decision:|we chose|settled on|agreed (?:to|on|that)|going with)|^(?:chose|switched) ",
    "convention": rf"""{CLAUSE_START}(?:we |please )?(?:always|never|do not|don['’]t) (?!know|think|worry|mind)
        |^(?:we )?use \S|^(?:convention|rule)\b|^(?!\w+ed ).{{0,80}}\bmust (?:not |use |run |pass |have (?!been|felt|had
        |\w+ed\b))|^(?!\w+ed ).{{0,80}}\b(?<!that )(?<!you )must be (?!really|so |such |very )|\bfrom now on\b""",
}
TYPE_HINTS = """[ todo wip next progress correction lesson gotcha pitfall til learned beware turns prefer like hate
    avoid favo deci chose settled agreed going switched always never don convention rule must do_not use_ now_on"""
IMPORTANT = r"\b(?:important|critical)\b"
RETIRED = r"""^\W{0,4}(?:SUPERSEDED|OBSOLETE|DEPRECATED)(?:\W|$)|\bSUPERSEDED\b|^\**\[(?i:deprecated|retired)\](?!\()
    |[\[(（【]\**(?:(?i:superseded|obsolete|outdated)(?! (?!by|as of|since|on |in |see|\d)\w|\w|\]\()|DEPRECATED)"""
RETIRED_HINTS = "SUPERS OBSOL DEPREC ( [ （ 【"
FINISHED = r"^done[:：]|[(（]done[)）]"
ELABORATION = r"why|how to apply|reason|example"  # a bold label that continues the entry above
TITLE_PREFIXES = "user_ project_ key_ team_ coding_ my_"  # they leave a section's title general
LONG_TITLES = "lessons_learned"  # general titles of more than one word
LOG_TITLES = "daily_log log notes daily_notes"  # beside the date in a log's title
# Titles of a section or file that says what the project is, and words that may stand beside them.
OVERVIEW_TITLES = "overview about introduction intro summary description purpose background what_it_is what_this_is"
PROJECT_WORDS = "project product repository repo the this"
ABBREVIATIONS = "e.g. i.e. vs. etc."  # they do not end a sentence

# --- The parts of a task's write-up ---
# Their titles and labels, in the singular.
ROLES = {
    "problem": "problem symptom issue bug error failure background context goal request what_happened impact",
    "cause": "cause root_cause why reason diagnosis investigation finding culprit",
    "fix": "fix fixe solution resolution workaround remedy mitigation approach how_to_apply",
    "caution": "lesson gotcha pitfall caveat warning note caution important critical rule takeaway insight safety",
    "outcome": "outcome result conclusion decision summary status final",
    "routine": """change file file_changed files_changed files_touched implementation detail verification verified test
        testing validation commit log next next_step todo follow-up""",
}
ROLE_PREFIXES = "the_ key_ main_ final_ real_ actual_"
ROLE_SUFFIXES = "_analysis _learned _made _applied _notes _results _summary"

# Words that warn, and other signs of how a line or its task is meant.
SIGNS = {
    "warns": """never always must don't do_not should shouldn't avoid beware careful make_sure remember_to has_to
        have_to needs_to need_to only_use only_if only_when otherwise warning
        pitfall pitfalls gotcha gotchas caveat deprecated""",
    "undone": "reverted rolled_back undid did_not_help didn't_help did_not_work didn't_work no_effect",
    "prescribed": "use run with via through by then first always only",  # before a command that is the way to do it
    "bygone": "deprecated obsolete outdated retired no_longer",  # in the title of rules that have lapsed
    "went_wrong": """failed fails failing failure broke broken crash crashed bug bugs wrong stuck turned_out incident
        root_cause""",
}
# In a program's output, it marks the line that says what went wrong.
FAILURE = r"(?i:err|exception|fail|fatal|panic|denied|refused|cannot|unable|invalid|not |no such)|[✗⨯]"
# The command, for which the backtick stands, says when the rule applies.
OCCASION = r"^[^`]*\b(?:before|after|when(?:ever)?|prior to)(?: (?:you|each|every|any|an?|run(?:ning)?))* `"
# Words for the kinds of action in core/calls.py.
ACTIONS = {
    "commit": "commit commits committing", "push": "push pushing", "rebase": "rebase rebasing",
    "merge": "merge merging", "deploy": "deploy deploys deploying deployment release releasing publish publishing",
    "migrate": "migrate migrating migration migrations", "install": "dependency dependencies",
}  # fmt: skip

# --- What a prompt is after: something new, general knowledge, the past, help with trouble, an answer ---
MOODS = {
    "new": """add_a add_an add_some write_a write_an create build_a make_a set_up implement support generate can_we
        could_we i'd_like i_want give_me""",
    "general": "difference_between vs versus explain in_general what_is_a what's_a which_is_better",
    "trouble": "not no never nothing isn't doesn't don't won't can't didn't aren't but wrong fails failing broken",
}
# A prompt asks to resume if it speaks of work and of the past, and all its other words are fillers.
RESUME = {
    "work": """continue resume go_on go_ahead carry_on keep_going pick_up where work working do doing stop stopped leave
        left get_to up_to progress status unfinished""",
    "past": "was were did had left last previous previously earlier yesterday unfinished",
    "filler": """we i me us our my the a it that what which s is on off at in from with to up of back again time session
        conversation chat task tasks thing been let please can could can_you could_you remind tell ok okay so and now hi
        hey just""",
    "leaving": "thanks thank_you thx bye goodbye good_night see_you cheers",  # a last turn that is not about the work
    # In the title of what is still to do.
    "ahead": "next todo follow_up remaining not_done not_yet unfinished pending in_progress wip",
}

# --- Deadlines ---
_DAY = rf"""(?:(?P<date>{YEAR}[-/.]\d\d?[-/.]\d\d?|(?:(?:{_MONTH})\.? \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd
    |th)? (?:{_MONTH})),? {YEAR})|(?P<month>{_MONTH})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?\b
    |(?P<day2>\d\d?)(?:st|nd|rd|th)? (?P<month2>{_MONTH})\b)"""
_BAN = r"^(?:please )?(?:do not|don't) [^,;:]{1,100}?"
# A `word` is one of DAYS_AGO. With `ahead`, the day counts only if the entry is known to be older.
DEADLINE = (
    rf"\b(?:until|till|through|thru) (?:(?:mon|tues|wednes|thurs|fri|satur|sun)day,? )?{_DAY}",
    rf"{_BAN}(?<!ed)(?<!from) (?P<ahead>before) {_DAY}",
    rf"{_BAN}(?<!from)(?<! of)(?<!starting) (?P<word>today|tonight|tomorrow)\W*$",
)
DEADLINE_HINTS = "til thr before today tonight tomorrow"
RESTRICTS = r"""\b(?:freeze|frozen|do not|don't|no|never|avoid|hold|paused?|blocked|closed|locked|valid|only|use|skip
    |away|on (?:leave|call|vacation|holiday)|out of office|disabled|read-only)\b"""
# The entry tells what happened, or what holds after the date.
OUTLASTS = r"""\b(?:was|were|had|did|didn't|ran|used|lasted|then|after(?:wards)?|thereafter|always|covers?|data
    |supported|paid)\b|;(?!\s*(?:do not|don't|no)\b)"""

# --- Restatements ---
SAME_WORDS = {
    "can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "'re ": " are ", "I'm ": "I am ",
}  # fmt: skip
FILLERS = "the an is are am do does please that"  # a restatement may add or drop them
ONE_LETTER_FILLERS = "a"  # the same, but a capital inside a sentence is a name
# The same, at the start.
OPENERS = r"""(?:also|and|ok|okay|so|again|note|reminder|remember|there (?:is|are)|fyi|btw|please|we(?! are)
    |our)\b[,:]? +"""
GRAMMAR = r""  # the same, inside unspaced text
PROGRESSIVE = r"\b(?:is|are|am) ([a-z]+ing)\b"
NEGATION = r"""\b(?:not|no|never|none|nor|neither|without|cannot|avoid\w*|stop\w*|disabl\w+|dislikes?|hates?|forbid\w*
    |nobody|nothing|dont|doesnt|cant|wont|instead of|rather than)\b|n['’]t\b"""
NUMERALS = {
    "zero": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9,
    "ten": 10, "eleven": 11, "twelve": 12, "thirteen": 13, "fourteen": 14, "fifteen": 15, "sixteen": 16,
    "seventeen": 17, "eighteen": 18, "nineteen": 19, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60,
    "seventy": 70, "eighty": 80, "ninety": 90,
}  # fmt: skip
MULTIPLIERS = {"dozen": 12, "hundred": 100, "k": 1000, "thousand": 1000, "million": 10**6, "billion": 10**9}
NUMBER_JOINT = r"(?:(?<=hundred)|(?<=thousand)) and "
SHARES = {"half": "0.5 50 30"}  # of one, of a hundred, and of an hour
NUMBER_WORDS = "zero one two three four five six seven eight nine ten twice half"

# --- Plain orders, opt-outs and drafts ---
_CLAUSE = r"(?:^|[,;:—-] |[，；：]|\b(?:and|but|so|please|pls|also) )"
_VERBS = r"""add|adjust|align|apply|build|bump|change|check|clean|close|comment|commit|compare|continue|convert|copy
    |create|debug|delete|deploy|do|draw|drop|edit|explain|extract|find|finish|fix|format|generate|get|gimme|give|go|help
    |implement|insert|install|kill|list|look|make|merge|migrate|move|open|paste|plot|port|print|proceed|pull|push|put
    |read|rebase|recommend|refactor|regenerate|remove|rename|reorder|replace|rerun|reset|restart|retry|revert|review
    |rewrite|roll|run|scroll|search|send|set|ship|show|skip|sort|split|start|stop|suggest|summarize|summarise|swap
    |switch|take|tell|test|translate|try|turn|undo|update|upgrade|use|wait|wrap|write|leave|keep|hold|ignore|bother
    |touch|worry"""
# It opens a sentence and is no part of a note.
LEAD_IN = r"""^(?:(?:ok(?:ay)?|oh|ah|yes|yeah?|yep|also|and|btw|hey|hm+|um|well(?=,)|(?:once )?again(?=[,:])
    |(?:as|like) i (?:said|mentioned|told you)(?: before| earlier)?|for the (?:last|\w+th|second|third) time
    |i(?:'ve| have)? (?:already )?(?:told you|said(?=[,:]| before| already| never| always)|keep telling you)
    (?: before| already| earlier| twice| \w+ times)?(?: that\b)?(?! (?:to|not to|about)\b)
    |how many times do i have to (?:tell you|say (?:it|this)))[,:;.!—– ]{1,5}){1,4}"""
REMEMBER = rf"""{_CLAUSE}(?:remember(?! (?:when|how|what|which|where|back|the (?:time|last|user|selected)|me
    |to (?!always|never)
    |that (?!if|when)\w+ (?:i|we|you) \w+ed)\b)|memori[sz]e|note (?:this(?=[:,])|down|for)|make a mental note
    |make a note(?=:| that| of th)|for future reference|(?:don'?t|do not|never) forget (?:that|this))\b|\b(?:write|jot
    |note) (?:it|this|that) down|\b(?:save|store|keep|file|pin|hang on to|hold on to|put|add|log|commit) (?:this|that
    |it) (?:one )?(?:somewhere,|for (?:future|next time)|to memory|(?:to|in|into) (?:your |long.term ){{1,2}}(?:memory
    |notes))|\b(?:(?:can|could) you|you to) (?:please )?remember (?:that|this)|\bworth remembering|{_CLAUSE}(?:(?:add
    |save) (?:a memory\b|to (?:your )?memory[:,])|for your notes[:,])"""
# The part of such a request that is not stored.
REMEMBER_PREFIX = r"^(?:please |pls )?remember(?: this(?=[:,])| that)?\b[:,]? +(?!to\b)"
_PLEA = r"(?:^|[,;—–] ?| - |\b(?:but|and|so) )(?:please |pls |just |(?:can|could) you (?:please )?)?"
_DO_NOT = r"(?:don'?t|do not|not|never|no need to|(?:i'd rather|i don'?t want) you (?:didn'?t|not|to))(?: ever)?"
_MEMORY = r"(?:to|in|into) (?:your )?(?:long.term )?(?:memory|notes)"
_END = r"(?=(?: please| pls| though| either| ok| anywhere| at all){0,2} ?(?:$|[,.:;!?)—–-]|but\b))"
_TALK = r"(?:this|our)(?: whole| entire)? (?:conversation|chat|discussion)"
_AHEAD = r"(?:the following|what follows|(?:the|this) next (?:bit|part|thing|message))"
# A plain order for all time to come.
HENCEFORTH = r"""^(?:please |so |but )?(?:from (?:now|here) on|going forward|henceforth)\b
    |\b(?:from now on|going forward)\W{0,3}$"""
# It makes an order a draft: the order is for this task, is unsure, or needs its conversation to be understood.
NOT_PLAIN = r"""\b(?:this (?:one|session|chat|conversation|task|run|pr|change|branch|time)|for now|today|maybe|might
    |(?:like|do|use) (?:it|this|that)\W*$|(?:this|that) way|the (?:first|second|last|other|same) one)\b"""
# A sentence with one of these words becomes a draft, until a judge has read it.
NOMINATES = r"""\b(?:always|never|must|prefer\w*|decided|by default|in (?:the )?future|(?:every|each|next) time
    |whenever|convention|policy|keep in mind|remember|from now on|going forward|we use|stop \w+ing|i (?:hate|like))\b"""
# Every opt-out has a word of each list. Other prompts are not matched against the patterns, which are slow to compile.
OPT_OUT_WORDS = "record remember memori memory forget save store note keep log down between"
OPT_OUT_REFUSALS = "not don didn never no_need forget off out_of between"
# Those pleas that cannot be about a program's logs or storage.
PLAIN_PLEA = rf"""(?:{_PLEA}|\(){_DO_NOT} (?:remember|memori[sz]e)(?: (?:this|that|it|any of (?:this|that)
    |what i\b[\w' ]{{1,30}}))?{_END}
    |{_PLEA}forget (?:(?:that )?i (?:ever |just )?(?:said|mentioned)(?: that| this| it| anything)?
    |what i (?:just )?(?:said|told you)|this|that){_END}"""
DO_NOT_REMEMBER = rf"""{PLAIN_PLEA}|(?:{_PLEA}|\(){_DO_NOT} (?:(?:remember|memori[sz]e) (?:this|that|it|any\w*|my
    |what i|{_AHEAD})\b|(?:save|store|record|note|keep
    |(?<!never )log) (?:any of )?(?:this|that|what i\b[\w' ]{{1,30}}|{_AHEAD})(?: one
    | message| part| bit)?{_END}|(?:save|store|log|record|keep|put|write|add) (?:any of )?(?:this|that|it) (?:{_MEMORY}
    |down){_END})|\bnot for (?:your|the) (?:notes|memory|record){_END}
    |\b(?:this|that|it) out of (?:your )?(?:memory|notes)|(?:^
    |\b(?:just|this is|stays|this) )between (?:us|you and me){_END}"""
OFF_THE_RECORD = rf"""(?<!not )(?<!n't )(?<!\ban )(?<!\bthe )\boff.the.record\b
    |{_PLEA}{_DO_NOT} (?:remember|memori[sz]e|save|store|record|log|keep) (?:(?:anything|any part|any|a record)
    (?: (?:i|we) (?:say|discuss))? (?:from|in|of|about) (?:{_TALK}|this session)|{_TALK})(?: {_MEMORY})?{_END}
    |{_PLEA}forget (?:everything (?:from|in) )?{_TALK}{_END}"""
FIRST_PERSON = r"\b(?:i|im|my)\b(?![/.]\w)"
CONDITION = r"\b(?:if|when|whenever|unless|once|says?|reads)\b"
QUESTION_PARTICLES = ""  # they end a question as a question mark does
POLITE_REQUEST = r"^(?:can|could|would|will) (?:you|u|we)\b"
# An order for the task at hand.
ORDER = rf"""^(?:(?:ok|okay|now|please|pls|just|then|and|also|next|first|can you|could you|let'?s|don'?t|do not
    |go ahead and)\W+)*(?:{_VERBS})\b(?! (?:is|are|was|has|goes|go|messages?|names?|files?|data|errors?|scripts?
    |\w+ (?:is|are|go|goes|live|lives|must|should))\b)|^i (?:need|want|would like|'d like) (?:you )?to\b"""
# In an opt-out, these point at the exchange before it, or at the one after.
POINTS_BACK = r"\b(?:that|it)\b"
POINTS_AHEAD = _AHEAD
ALL_PROJECTS = r"""\b(?:(?:all|every|any) (?:of )?(?:my |our |other )?(?:projects?|repos?|repositor\w+)|across projects
    |goes for everything)\b"""
SMALL_TALK = r"""\b(?:lol|lmao|haha\w*|i always forget|satisfying)\b|\b(?:ugh|thanks|thank you|thx
    |good (?:morning|night|job|work)|nice|awesome|cheers)\b(?!.{40})|\bi (?:love|like|hate) (?:it|this|that
    |you)\b(?! when)|\byou(?:'re| are) (?:the|a|so)\b"""

# --- What the user did not write ---
PROGRAM_OUTPUT = r"""^(?:at \S+(?: \(|:\d|$)|File \"|Traceback|npm (?:ERR|WARN|error|warn)|[$❯➜✖✘×⚠│┃] ?\S|PS [A-Z]:
    |\[(?!Image|[ x]\])[\w :.-]+\]:?\s|LINE \d|\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:|[{}\[\]]\s*[\"{]|[+-]{3} |@@
    |(?i:warning|error|fatal|panic|caused by|failed)\b ?[\w\[\]() ]{0,14}[:：]|E {2,}|PASS |FAIL|! \[|\d+:\d+:? |\d+ +\|
    |(?:hint|remote|help|info|debug): |[A-Z]{1,3}\d{3,4}:? |//|/\*|\*/|#include|#!|</?[A-Za-z]|\"[\w.-]+\": ?
    |(?:import|export|const|var|def|class|return|function)\b.{0,200}[=({;\"']|let \w+ ?[=:]|[\w.-]+ ?[:=] ?[^ ].{0,80};$
    |['`‘][\w.$]+['`’] is |(?:Type|Property|Argument of type|Parameter|Module) ['\"]|[\W\dA-Z]{0,40}\b(?:ERROR|FATAL
    |WARN)\b)|: command not found|No such file|\w(?:Error|Exception):|\w\.\w{1,4}:\d+[:)]|\{\"\w+\":|\bTS\d{4}:
    |[\w@]/[a-z]+-[a-z-]{3,40}\)$|[)\]'\"\d];$|\{$|^\}"""
ROLE_PLAY = r"""(?:^|(?<=[\n.!?])) ?(?:(?:ok|now|please|from now on|for this \w+),? ){0,2}(?:you(?: are|'re| will be)
    (?: now)? (?:an?|my) (?!(?:\w+ )?(?:genius|life ?saver|star|legend|idiot|moron|bit|little|lot)\b)
    |(?:i want you to |you will )?(?:act as|pretend|role.?play|play the (?:role|part)|stay in character)\b
    |imagine (?:that )?you(?: are|'re)|let(?:'?s| us) (?:do a |play a )?(?:role.?play|pretend|game\b))"""

# --- Rules about files and commands ---
# The sentence itself says that what it names went away.
WENT_AWAY = r"""(?<!\bbe )(?<!\bnot )(?<!\bnever )\b(?:removed|deleted|dropped|renamed|moved|replaced|retired|gone)\b
    |\b(?:no longer|formerly|previously|got rid of|(?:split|merged|folded) into|(?:removal|deletion) of)\b"""

# --- What is personal ---
# It speaks of the user, of their machine, or of how they want to be answered.
ONE_PERSON = r"""\b(?:i|me|my)\b(?![/.-]\w)|^(?:personally|prefers|(?:the )?user)\b
    |\b(?:your|keep) (?:replies|answers)\b|^(?:on )?this (?:machine|computer|laptop|mac|pc|workstation)\b
    |^(?:always |never |don'?t |please |from now on,? )*(?:answer|reply|explain things|talk|speak)\b"""
# A preference that names the team or the project, or is an order to whoever reads it, is not one person's.
FOR_EVERYONE = r"\b(?:we|our|us|team|everyone|(?:this|the) (?:project|repo|repository|codebase))\b|^prefer\b"
PERSONAL_TITLE = r"^\W*(?:(?:user'?s?|my|personal) (?:\w+ )?(?:preferences?|profile|habits)|about (?:me|the user))\b"

# --- Headings that limit their lines ---
USE_WORDS = "use"
_PART = r"""table|service|bucket|topic|queue|namespace|cluster|job|index|schema|database|branch|package|module|target
    |scheme|flag|dag|DAG|dataset|pipeline|channel|repo|app|worker|column|component|store"""
_ROLE = r"api|worker|service|svc|server|cent(?:er|re)|hub|gateway|prod|staging|db|web|app|admin|core|bot|job|sdk|ui"
# Ordinary hyphenated words, such as "in-memory" and "stand-in", name nothing.
_NOT_ORDINARY = r"""(?!(?:in|non|per|pre|re|self|long|short|read|write|third|one|single|multi|cross|end|well|high|low
    |half)-)(?![a-z]{2,12}-(?:in|up|out|off|only|level|side|time|based|wide|scale)\b)"""
# A table, service or the like, with its name.
NAMED_PART = rf"""(?<![A-Za-z0-9_.-]){_NOT_ORDINARY}(?:{IDENTIFIER} (?:{_PART})\b
    |[a-z]{{2,30}}(?:-[a-z]{{2,30}})?-(?:{_ROLE})(?![a-z]))|\b[Tt]he [a-z]{{3,30}}s table\b
    |\b(?:{_PART}) (?:is |named |called )?{_NOT_ORDINARY}{IDENTIFIER}"""
# A heading that limits its lines to one part, platform or age of the project.
PART_TITLE = rf"""\w (?:{_PART})$|\b(?:front-?end|back-?end|legacy|windows|macos|linux|ios|android)\b"""

# --- Secrets ---
# Labels, from the one that vouches most for its value to the one that vouches least. Case is ignored.
PASSWORD_LABEL = (
    r"pass[ _-]?(?:word|phrase|code)s?|passwd|pwd|(?:require|store|key|ssh|db)pass|masterauth|identified by"
)
PHRASE_LABEL = r"pass ?phrase|(?:seed|recovery|secret)[ _-]?(?:phrase|words)|mnemonic"  # its value may be several words
KEY_LABEL = r"""secret(?:[_ -]?(?:access[_ -]?)?key)?|(?:api|access|private|app|auth|licen[cs]e|encryption|signing
    |account|master|admin|client|service|subscription|product|shared|hmac|recovery|activation)[_ -]?keys?"""
TOKEN_LABEL = r"tokens?|bearer(?= \S{8})|authorization|cookie"
# The labels below count only as whole words, which may be part of an identifier.
CREDENTIALS_LABEL = r"credentials?|creds"
LOGIN_LABEL = r"log[ -]?(?:in|on)s?|logged in|sign[ -]?in|account|user(?:name)?|auth"
USER_LABEL = r"admin(?:istrator)?|root"  # a user's name that needs no login word before it
SHORT_PASSWORD_LABEL = r"pw|pswd|psw|psk|p/w"
CODE_LABEL = r"""pin(?:[ _-]?(?:code|number))?
    |(?:door|gate|alarm|access|unlock|safe|lock(?:box)?|recovery|backup|security)[ _-]?codes?"""
VAGUE_LABEL = r"pass"  # more often a verb, or a count of tests
BARE_KEY_LABEL = r"""keys?|secrets|salt|sk(?![_-])|pat|sig|(?:j|php)?sess(?:ion)?(?:_?id)?(?==)|sid(?==)|(?:totp|otp
    |2fa|mfa)[ _-]?seed"""
SECRET_HINTS = "pass pw psw psk p/w secret key masterauth identified mnemonic seed recovery"
# Hints for the token, code, credentials, login, user and bare key labels.
WEAK_SECRET_HINTS = """pin code token bearer auth cookie cred log sign account user admin root key secrets salt sk
    pat sig sess sid= seed"""
# Before a label: it is another kind of key or token.
OTHER_KEY = r"""(?:partition|sort|primary|foreign|cache|public|pub|publishable|idempotency|object|s3|row|hash|range
    |shard|sharding|routing|dedupe?|lookup|unique|composite|index|redis|translation|i18n|message|issue|project|site
    |host|gpg|design|colou?r|theme|css|page|next|pagination|continuation|cursor|sync|cancellation|eos|bos|pad)[ _-]?"""
# After a label or before a value: the value is a fact about the secret, or about something else.
ABOUT_A_SECRET = r"""(?:file(?:name)?|path|dir|name|id|uuid|arn|url|uri|endpoint|ref|env|var|header|field|label|type
    |kind|format|prefix|length|len|size|count|limit|budget|usage|ttl|timeout|expiry|expires|expiration|lifetime|age
    |policy|rule|regex|pattern|hash|hasher|digest|checksum|fingerprint|sha\d*|md5|algorithm|encoder|encoding|method
    |mode|version|manager|provider|store|hint|prompt|placeholder|error|strength|column|table|commit|revision|branch
    |tag|build|ticket|issue|pr|port|trace|request|job|order|address|contract|model|class|function|bucket|region|entry
    |link|issuer|audience|scope|confirmation|owner|module|page|form|dialog|button|flow|feature|bug|support|storage
    |hashing|(?<=_)at)s?"""
# The words that give a label its value, and those that may stand before them.
SECRET_LINK = r"""(?:is|was|remains|becomes|(?:will|should|must) be|(?:(?:got|has been) )?(?:set|changed|reset
    |updated|rotated|defaults) to|(?:it)?['’]s)(?: (?:now|still|just|currently|actually|simply|set to
    |changed to))?(?![a-z])"""
SECRET_OWNER = r" (?:for|of|on|to|in|at|that|we|i|you|they) [^\n,;:=|<]{1,50}?"  # the password for the router is
SECRET_AGAIN = r"it['’]s|it is|(?:the )?new one|now it|here it"  # the next sentence is still about the secret
LOOSE_LINK = r"\b(?:to|is|was|are|it['’]s|now|use|try|with|as|enter|type)"  # I changed the password last night to
SECRET_BEFORE_LABEL = r" (?:is|as|for) (?:the|my|your|our|its|a) (?:[\w-]{1,20} ){0,3}"  # use this as the password
NAME_BEFORE = r"\b(?:for|of|on|in|at|by|user|host|server|account|see)"  # what follows is a name
PAIR_LINK = r" (?:and|with|pass) "  # between a user and a password
AFTER_A_PASSWORD = r" (?:and|but|for|on|if|so|now|until|too|btw|by)\b"  # a plain word may be a password before these
UNIT = r"""(?:[kmgt]i?b?|ms|s|h|d|px|r?em|x|th|(?:bit|byte|char|character|digit|sec|second|min|minute|hour|day|time
    |token|test|user|round|iteration|attempt)s?)(?![a-z])"""
PLACEHOLDER = r"(?<![a-z0-9])(?:your|placeholder|redacted|(?:todo|tbd|insert|replace|example|dummy)(?![a-z0-9])|here$)"
NOT_A_PASSWORD = """required optional empty wrong incorrect invalid valid correct reset kept sent never always not
    too only the set read shown hidden weak strong long short same different still now mandatory unknown blank null
    none nil secret private public this that what where also just very under inside with from please must should see
    ask use minimum case plain plaintext cleartext visible written made given true false yes off str string text
    varchar int bool boolean bytes char any number integer object undefined unset default value input field data args
    name email username user fine okay good bad safe unsafe secure insecure simple easy hard complex random unique
    new old gone lost stale dead ready done broken forgotten stolen known there here elsewhere somewhere below above
    enough mine yours right vault keychain keyring bitwarden lastpass keepass env environment config prompt stdin
    file hash auto manual again important temporary necessary absent present current identical personal confidential
    critical obsolete due enter confirm whatever forgot change show hide login n/a"""
PROSE_ENDINGS = "ed ing ly able ible ive ous less tion ment"  # nor is a word with one of these: "is compared"

# --- Thesaurus ---
# `concept synonyms : members;`. The concept is its English name in every language.
THESAURUS = """
package_manager : pip poetry uv conda pipenv pdm npm pnpm yarn bun cargo maven gradle composer homebrew;
database db : postgres postgresql mysql mariadb sqlite mongodb mongo dynamodb cassandra clickhouse oracle tidb;
cache caching : redis valkey memcached;
test testing : pytest unittest jest vitest mocha junit playwright cypress rspec;
linter lint formatter formatting : ruff black flake8 pylint eslint prettier biome gofmt clippy rustfmt;
framework : django flask fastapi rails express nestjs react vue svelte angular nextjs;
frontend : react vue svelte angular css tailwind vite;
backend : django flask fastapi express nestjs;
deploy deployment : docker kubernetes k8s helm terraform vercel ansible;
ci pipeline : jenkins github_actions circleci gitlab_ci;
editor ide : vim neovim emacs vscode intellij pycharm;
language : python typescript javascript rust golang java kotlin swift ruby english chinese;
queue broker : kafka rabbitmq sqs nats celery rocketmq;
cloud hosting : aws gcp azure cloudflare;
operating_system os : linux ubuntu debian macos windows wsl;
shell terminal : bash zsh powershell;
auth authentication login : oauth jwt sso oidc;
monitoring : prometheus grafana datadog sentry;
bundler : webpack vite rollup esbuild;
orm : sqlalchemy prisma hibernate mybatis drizzle gorm;
indentation indent : tabs;
version_control : git svn;
kubernetes k8s; postgres postgresql; javascript js; typescript ts; config configuration setting; repo repository;
docs documentation; bug defect; error exception; fix repair; delete remove; commit; branch;
port; timeout; password; dependency; migration migrate; api endpoint; log logging; server; release;
performance; comment; production prod; environment env; directory folder dir; font; timezone; permission; backup;
reply answer response; pull_request pr merge_request;
food eat meal restaurant cook recipe dish cuisine culinary cafe bakery dine dinner lunch breakfast snack diet : vegan
    vegetarian gluten dairy lactose meat beef pork chicken seafood fish shellfish nut peanut egg spicy sugar dessert
    bake cake bread pasta pizza salad soup cheese vegetable fruit halal kosher keto carb ingredient flavor;
drink beverage : coffee tea wine beer cocktail alcohol caffeine juice soda;
travel trip vacation holiday journey destination tour : flight airline cruise beach abroad sightseeing tourist itinerary
    passport;
hotel accommodation lodging : hostel resort airbnb motel;
transport transportation commute : bus train subway taxi bicycle ferry;
car vehicle automobile : suv sedan truck hybrid engine drive motorcycle;
exercise workout fitness sport : gym yoga jog running swim cycling hike marathon cardio pilates weightlifting basketball
    football soccer tennis golf baseball boxing ski surf climbing;
health medical illness : doctor hospital medicine medication therapy injury pain allergy disease symptom surgery;
music song musician : band album concert jazz rock pop classical rap guitar piano violin playlist sing;
instrument : guitar piano violin drum flute clarinet saxophone cello;
movie film cinema tv television : series documentary comedy horror thriller drama anime sitcom actor;
book read literature : novel fiction author poetry biography memoir audiobook;
game gaming : rpg puzzle multiplayer console chess xbox playstation nintendo tabletop;
art craft : paint drawing pottery sculpture photography museum gallery sketch;
hobby pastime : paint hike camping gardening knitting photography fishing pottery dance;
pet animal : dog cat puppy kitten bird rabbit hamster turtle snake reptile vet;
family relative : mother father parent sister brother daughter son wife husband grandma grandpa aunt uncle cousin;
mother mom mum; father dad;
child kid : son daughter toddler baby;
job career profession occupation employment : hire salary promotion internship employer colleague;
education learn study course : school university college degree lecture exam tutor textbook classroom;
money finance financial budget : invest savings loan debt stock fund tax income expense price;
buy purchase shop;
clothes clothing fashion outfit wear : shirt dress jacket coat jeans shoe boot sweater fabric cotton wool leather;
beauty cosmetics skincare : makeup fragrance perfume shampoo lotion moisturizer sunscreen hair skin;
home house apartment : furniture decor bedroom kitchen sofa rent garden;
device gadget electronics : phone smartphone laptop tablet computer camera headphones;
photo picture pic photograph image;
weather climate : hot heat cold humid rain snow sunny temperature;
city town neighborhood relocate : suburb rural urban downtown living;
software app application : subscription license desktop;
nature outdoors : mountain forest lake river ocean beach camping hike wildlife;
event celebration : party wedding birthday festival concert parade conference;
meeting;
"""

# In file names and comments.
CONFLICT_COPY = (
    r"conflicted copy|sync-conflict-\d|\b[a-z]{2}conflict\b|_conflict-\d{8}|[(\[]conflict(?:ed)?(?: .*)?[)\]]"
)
VISIBILITY_LABEL = "visibility"
PRIVATE_MARK = "private"

# --- A client's error messages, since it has no status code to give ---
USAGE_LIMIT = r"""(?<![\w:.])[45]29\b|(?:usage|rate|session|hour|daily|weekly|monthly|spend\w*|your)[ _-]?limit
    |\bresets\b|^limit reached|quota|exhausted|too many requests|overloaded|throttl|credit balance|out of credits"""
REFUSED_MODEL = r"model|effort|service.tier"
