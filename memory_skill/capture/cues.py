"""The wording, in English and Chinese, that marks a sentence as lasting or as passing."""

from __future__ import annotations

from ..language.patterns import lazy

_CLAUSE = r"(?:^|[,;:—-] |[，；：]|\b(?:and|but|so|please|pls|also) )"
_VERBS = """add adjust align apply build bump change check clean close comment commit compare continue convert copy
create debug delete deploy do draw drop edit explain extract find finish fix format generate get gimme give
go help implement insert install kill list look make merge migrate move open paste plot port print proceed
pull push put read rebase recommend refactor regenerate remove rename reorder replace rerun reset restart
retry revert review rewrite roll run scroll search send set ship show skip sort split start stop suggest
summarize summarise swap switch take tell test translate try turn undo update upgrade use wait wrap write
leave keep hold ignore bother touch worry"""

REMEMBER = lazy(
    rf"{_CLAUSE}(?:remember(?! (?:when|how|what|which|where|the time|to (?!always|never))\b)|memori[sz]e|keep in mind"
    r"|bear in mind|note (?:that|this|down|for)"
    r"|make a (?:mental )?note|take note|for (?:future reference|the record)|(?:don'?t|do not|never) forget (?:that"
    r"|this))\b"
    r"|\b(?:write|jot|note) (?:it|this|that) down|\b(?:save|store|keep|file|pin|hang on to|hold on to|put|add"
    r"|log) (?:this|that|it)"
    r" (?:one )?(?:somewhere|away|for (?:later|future|next)|(?:to|in|into) (?:your |long.term )*(?:memory|notes))"
    r"|\b(?:can|could|please|you to) (?:you )?remember (?:that|this)|\bworth (?:remembering|noting)|\b(?:to|in|into"
    r"|for) (?:your |long.term )*(?:memory|notes)[:,]|\bto memory\b|\byour notes:"
    r"|(?<![还不没])记住(?!密码)|记[一]?下(?![来日])|记下来|记牢|牢记|记好|记着|记一笔|记个|存一下|备忘|(?:存|写|记|加)[到进入].{0,4}记忆|也别忘|帮我记"
)
DO_NOT_REMEMBER = lazy(
    r"\b(?:don'?t|do not|never|no need to|needn'?t|not to) (?:\w+ )?(?:remember|memori[sz]e|(?:save|store|log|record"
    r"|keep|note|write|put)"
    r" (?:any of )?(?:this|that|it|what)\b(?! (?:file|to disk|in (?!(?:your )?(?:memory|notes))|\w+ (?:in|to|as)\b)))"
    r"(?<!i don't remember)(?<!i dont remember)"
    r"|\boff the record|\bnot for (?:your|the) (?:notes|memory|record)"
    r"|(?<!n't )(?<!dont )(?<!not )(?<!never )\bforget (?:i said|what i|that i|this|that\b(?! \w))"
    r"|\bout of (?:your )?(?:memory|notes)|\bbetween (?:us|you and me)\b|\bno notes\b"
    r"|(?:别|不要|不用|不必|无需|请勿)(?:把.{0,8})?(?:记(?![得错混日])|写[进入到]记忆|往.{0,10}(?:记忆|memory)|(?:保存|存)(?:$|[，。,啊哈了]|[到进]记忆|这|下来))|忘掉|当我没说"
)
QUESTION = lazy(
    r"[?？]\W*$|^(?:(?:so|and|but|ok|hey|also|btw|sorry|hmm|wait)\W+)*(?:what|whats|which|who|why|how|hows|where|wheres"
    r"|(?:is|are|am|was|were|does|did|can|could|would|should|will|shall|have|has|do) (?:i|you|u|we|it|there|this|that"
    r"|the|they|my|our|any\w*)"
    r"|when (?:is|are|do|does|did|will|should|can))\b|\bany (?:ideas?|clue|thoughts)\b"
    r"|(?:[吗嘛呢么]|了没|没有?)\W*$|(?<![没论管])(?:(?<!看到为)(?<!写为)什么|为啥|咋|怎么(?![又还老总])|怎样|如何"
    r"|哪[个些里儿种]|多少(?![次遍回]了?[，, ]|[次遍回]了)|几[个点天]|啥)(?![都也]|.{0,4}都)|有没有|是不是|能不能"
    r"|要不要|可不可以|是否|请问"
)
POLITE_REQUEST = lazy(r"^(?:can|could|would|will) (?:you|u|we)\b|^(?:能不能|可不可以|可以|麻烦)")
STANDING_REQUEST = lazy(
    r"\b(?:always|never|from now on|going forward|in (?:the )?future|by default|(?:every|each) time|whenever"
    r"|stop \w+ing"
    r"|(?:anything|everything) you|all (?:your|my|future))\b|以后|今后|每次|一律|默认"
)
NOISE = lazy(
    r"^\s*(?:at \S+|File \"|Traceback|npm (?:ERR|WARN)|[$>] |\[[\w ]+\]:?\s|LINE \d|\d\d:\d\d:\d\d"
    r"|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:|[{}\[\]]\s*[\"{]|[+-]{3} |@@"
    r"|(?i:warning|error|fatal|panic|caused by|failed)\b ?[\w\[\]() ]{0,14}[:：]|E {2,}|PASS |FAIL)"
    r"|^\s*(?:hint|remote|note|help|info|debug): |^\s*! \[|不是内部或外部命令|command not found|No such file"
    r"|\w(?:Error|Exception)(?::|$)|\w\.\w{1,4}:\d+[:)]|\{\"\w+\":|\bERROR\b|\bFATAL\b|错误[:：]|[;{}]\s*$"
)
ORDER = lazy(
    r"^(?:(?:ok|okay|now|please|pls|just|then|and|also|next|first|can you|could you|let'?s|don'?t|do not"
    rf"|go ahead and)\W+)*(?:{'|'.join(_VERBS.split())})\b"
    r"(?! (?:is|are|was|has|goes|go|messages?|names?|files?|data|errors?|scripts?|\w+ (?:is|are|go|goes|live|lives"
    r"|must|should))\b)"
    r"|^i (?:need|want|would like|'d like) (?:you )?to\b|^(?:请|麻烦|帮我|帮忙|给我|把|先|再|继续|记得把|求)"
    r"|(?<![记存])一下|[改看跑查试写删加]下|看看|试试|瞧瞧|直接给我|出来给我|^这[个条段行些].{0,12}(?:让它|改成|换成|去掉|不用)"
)

# Weight, the type that it suggests, and the wording. A sentence is kept when its weights reach KEEP.
KEEP = 2.0
LASTING = (
    (
        3.5,
        "convention",
        lazy(
            r"\b(?:from (?:now|here) on|going forward|in (?:the )?future|for future|next time|moving forward"
            r"|henceforth|by default|as a rule"
            r"|rule of thumb|(?:house|team|code) (?:style|rule)|(?:our|the|team|a) (?:convention|policy|standard"
            r"|rule)\b|\w policy\b|no exceptions"
            r"|goes for (?:every|all|any)|across the board|in (?:every|any|all) (?:my |our )?(?:project|repo))"
            r"|以后|今后|往后|从现在起|下次|一律|统一(?!一?下|替换|改)|约定|规矩|规定|惯例|一贯|凡是|的规范|规范[是要：]|团队规范|铁律|红线|硬性|永远|任何时候|哪个项目|默认[用都走给]"
        ),
    ),
    (
        3.0,
        "preference",
        lazy(
            r"\b(?:i|we)(?:'d|'ve| would| do| have)?(?: \w+ly| also| much| just| still| always| never"
            r"| often)* (?:prefer|dislike|hate|love|like(?! (?:to|you) )|enjoy|avoid|refuse"
            r"|despise|detest|loathe|favou?r|prioriti[sz]e|value|insist|adhere|rather|oppose|object|tend to"
            r"|stick (?:to|with)|swear by|steer clear|stay away"
            r"|(?:can'?t|cannot|can not) (?:stand|tolerate|bear|eat|have|handle|digest|wear)|(?:don'?t|do not|won'?t"
            r"|will not) (?:\w+ly )?(?:like|enjoy|eat|drink|wear|use|watch|read|buy|care for|believe|support|trust"
            r"|play|listen|consume|own|drive|do\b)"
            r"|follow an?\b|learn (?:best|better|by)|work best|believe in)"
            r"|\bi (?:only|always|never|exclusively|strictly|usually|generally|normally|rarely|typically|mostly"
            r"|solely|firmly) \w"
            r"|\bi(?: have|'ve got) (?:an? |no )?(?:\w+,? ){0,4}(?:objection|stance|bias|aversion|allerg|intoleran"
            r"|preference|fear|phobia|dislike|interest in|sensitiv|distaste|passion|disease|condition|policy|diet"
            r"|disdain)"
            r"|\bi(?:'?m| am) (?:\w+ ){0,3}(?:allergic|intolerant|vegan|vegetarian|fan of|uncomfortable|opposed"
            r"|against|afraid of|terrified|averse|sensitive|committed to|passionate|colou?r.?blind|believer|advocate"
            r"|conscious)"
            r"|\bi(?:'?m| am) (?:not|only) (?:\w+ )?(?:interested|comfortable|into|keen)|\bmy (?:\w+ )?(?:preference"
            r"|favou?rite|taste|style|thing|pet peeve|go-to)\b|\bhow i like\b|\bdrives me\b|\b(?:and|but"
            r"|so) (?:prefer|avoid|refuse)\b|\bi find \w+(?: \w+){0,4} (?:\w+(?:ing|ive|ful|less|ible|able)|hard"
            r"|easier)\b"
            r"|我(?:个人|一般|平时|通常|向来|比较|特别|非常|还是|真的|就|很|更|最|不太|不|都){0,3}(?:喜欢|偏好|偏向|偏爱|习惯|讨厌|倾向|愿意|反感|受不了|只用|只想|只要|不用|不吃|从不|吃.{0,12}那一?套|看重)"
            r"|个人(?:口味|习惯|偏好|喜好)|我的(?:习惯|偏好|风格)|我(?:一般|平时|通常|向来)|过敏"
        ),
    ),
    (
        3.0,
        "decision",
        lazy(
            r"\b(?:decided|decision|settled|(?:is|are) (?:out|dead|final)\b(?! of)|^(?:not|no more) \w+ing|for good"
            r"|for the long|killed|vetoed|scrapped|greenlit|made the call|from (?:this|next) (?:sprint|release"
            r"|version)|agreed|going with|we(?:'ll| will)? (?:go|stick|stay) with|we (?:chose|picked|opted|adopted)"
            r"|opted for|final call|signed off|approved"
            r"|verdict|officially|(?:that'?s|it'?s|is) confirmed|voted|it'?s (?:official|settled)|standardi[sz](?:ed"
            r"|ing) on|(?:we'?re|we are) (?:dropping|moving|switching|sticking|staying|keeping|ditching|adopting"
            r"|retiring|not (?:doing|going|using))"
            r"|(?:being|is|are) (?:retired|deprecated|sunset|phased out)|(?:switched|migrated|moved|changed"
            r"|upgraded) (?:\w+ ){0,3}(?:from|to)|no longer (?:use|support)|locked in|ruled out|off the table|won the"
            r"|let'?s (?:go|stick) with)"
            r"|决定|敲定|正式|点头|投票|我们确定|批了|不再讨论|就方案|就用|就选|达成|弃.{1,14}[转用换]|下线|拍板|定了|定下|就定|方案定|选定|选型|选的是?|还是[选用]|最[终后].{0,4}[选用定]|结论|过会|通过了.{0,12}[选用]|商量|讨论[过完后]|评审|改用|弃用|不再[用使支维]|废弃|放弃|砍掉|就这么[着定办]|迁移到|从.{1,20}[换迁切][到成]"
        ),
    ),
    (
        3.0,
        "lesson",
        lazy(
            r"\b(?:lesson|learn(?:ed|t)|takeaway|post-?mortem|gotcha|pitfall|footgun|turn(?:s|ed) out|the hard way"
            r"|(?:isn'?t|not) worth it|backfired|(?:burn(?:ed|t)|bit(?:ten)?|cost) (?:us|me|by)|culprit"
            r"|root cause|the (?:fix|trick|cause|catch|problem|issue) (?:was|is)|was a mistake|figured (?:it )?out"
            r"|found out|^til|never again|note to self|last time|we tried|wasted|lost (?:a|an|half|\d)|beware"
            r"|watch out|is what (?:cures|fixe[sd])|workaround|only works|breaks \w+|silently)\b"
            r"|教训|发现规律|莫名其妙|元凶|白[改跑忙]|解法|踩[过了]?.?坑|[个的大]坑|坑了|复盘|破案|根因|原来是|才发现|经验|事故|吃过亏|吃了.?亏|血泪|排查了|查了[半一好]|折腾了|试过|行不通|走不通|翻车|罪魁"
        ),
    ),
    (
        2.5,
        "correction",
        lazy(
            r"^(?:no|nope|wrong|actually|correction|incorrect)\b[,:. ]+(?!thanks|need|worries|problem|rush|idea"
            r"|opinion|wait|never ?mind).{12}|\bi (?:told|keep telling|already (?:told|said))|\bthat'?s (?:wrong"
            r"|not how|incorrect)"
            r"|\byou (?:keep|always|assumed|have it|got (?:it|that))|\b(?:second|third|fourth|\dth) time"
            r"|\bbackwards\b|\b(?:not|never) (?:acceptable|ok|okay)\b|\bunacceptable|^(?:quit|stop) \w+ing"
            r"|^(?:不对|错了|打住|纠正|更正).{6}|你(?:又|老是|总是|怎么又|搞[反错混]|理解错|记错|弄[反错])"
            r"|说[过了].{0,3}[次遍回]|下不为例|谁让你|别再|不要再|跟你说过|多少次|[两三几][回次遍]了"
            r"|不是.{1,24}[，,] ?(?:而?是|我们)|是.{1,20}不是"
        ),
    ),
    (
        2.5,
        "convention",
        lazy(
            rf"{_CLAUSE}(?:we |you should |you must )?(?:always|never|only ever)\b(?! ?mind)|\bdon'?t ever\b"
            r"|\b(?:every time|whenever|any ?time) (?:you|we|i|a|there\w*|some\w+)\b|\bever\b(?! (?:seen|heard|tried))"
            r"|\b(?:not|\w+n'?t|never) allowed|\b(?:forbidden|banned|mandatory|off.limits)\b|\buse [\w./@-]+,? (?:not"
            r"|never|instead of|rather than|over) [\w./@-]+(?: for [\w ]+)?\W*$|^(?:prefer|avoid) "
            r"|禁止|严禁|不允许|不许|不准|必须|务必|每次|每回|千万[别不](?=.{6})|从来不|都[得要走用别放是]|[全只]能|一直是|过不了"
        ),
    ),
    (
        2.0,
        "fact",
        lazy(
            r"\b(?:we|our \w+(?: \w+)?)(?: all| only| also| still)? (?:(?!(?:need|should|can|could|might|just|were"
            r"|had|got|did|have to|are|want|will|was|\w+ed)\b)[a-z]{3,}|are on|don'?t \w+)\b|\bwe'?re (?:on|a|an"
            r"|using)\b"
            r"|\b(?:in|for|across) (?:this|our|the whole) (?:repo|codebase|project|team|company|product|org|shop"
            r"|monorepo)|\baround here\b|\bmy (?:name|time ?zone|team|role|editor|os|setup|background"
            r"|(?:dev |work )?(?:machine|box)|shell|stack) (?:is|runs)|\bmy laptop (?:is an? |runs)|^(?:the|this"
            r"|our) (?:app|system|product|service|project|platform|library) (?:stores|serves|is (?:for|used|an?)|runs"
            r"|handles|targets)"
            r"|\bi(?:'?m| am) (?:an?(?!.{0,40}looking)|the|new to|based|on (?:a |an )?(?:mac|windows|linux|arch"
            r"|ubuntu))\b(?! (?:bit|little|idiot))|\b(?:annoys?|bugs?|wears?|irritates?) me\b|\bi (?:maintain"
            r"|work (?:at|in|on|from|as|for)|live in|own|run)\b|\bcall me\b|\bfor context\b|\bfyi\b|\bheads.up\b"
            r"|\bwhen i say\b"
            r"|(?:我们|咱们|我司|(?<!有限)公司|团队|本项目|这个(?:项目|系统|产品|平台)|整个仓库|项目里|项目就|实验室|组里|仓库里)(?!先|来|一起|再|看|继续|开始|试)|我(?:是个?|叫|负责|[写做干]了.{1,3}年|的?电脑是|用的是|住在)|指的是|口径"
        ),
    ),
    (
        1.0,
        "",
        lazy(
            r"\b(?:all|every|each|any|anything|everything|everywhere|everyone|only|always|never)\b|所有|任何|全部|整个|一直|每[个天周月条]|[都全只]"
        ),
    ),
    (
        1.0,
        "",
        lazy(
            r"\b(?:must|has to|have to|needs?|requires?|required|should|can'?t|cannot|belongs?|otherwise|unless"
            r"|or else)\b"
            r"|需要|[得要][先带加用转走有写]|不能|不可|不[加用写走调上做]|否则|不然|才[能是行会]|上限|最多|至少|不得|别"
        ),
    ),
    (
        1.0,
        "",
        lazy(
            r"\b(?:lives?|goes|go|gets?|owns?|owned|runs|deploys|targets?|sits|stays?|uses|hosted|stored|kept|named"
            r"|called|calls|means|handles|comes from|ships|supports|rejects|expects|will be|is an?|is the)\b"
            r"|\b(?:are|is) (?:\w+ )?(?:in|on|under|behind|\w+_\w+|\w+case)\b|[走叫]|放在?|托管|部署在|跑在|用的|存在"
            r"|负责|维护|归|命名|采用|基于|对应|代表|表示|是"
        ),
    ),
    (
        1.0,
        "",
        lazy(
            r"\b(?:prod|production|staging|codebase|repo|branch(?:es)?|prs?|commits?|reviews?|releases?|migrations|endpoints|services|tests|customers|users|team|ci|names|folders|components|models|contract|api)\b"
            r"|生产|线上|预发|测试环境|分支|提交|接口|仓库|代码|发布|发版|上线|建表|组件|目录|客户|合同|流程|模块|数据库|服务|日志|依赖|commit"
        ),
    ),
    (
        1.0,
        "",
        lazy(
            r"\b(?:for me|to me|you (?:write|make|give|explain|send)|your (?:replies|answers|responses)|when you"
            r"|before you|i (?:want|need|find|read))\b"
            r"|跟我|给我|我要|就烦|看着|难受|头疼|舒服|回复|回答|的时候"
        ),
    ),
    (0.5, "", lazy(r"\b(?:because|since|so|not|no|rather than|instead of)\b|因为|所以|方便|而不是|没有")),
)
PASSING = (
    (
        4.0,
        lazy(
            r"\b(?:for now|right now|for (?:this|that) (?:one|run|time|task|file|pr|test)|this time|this once"
            r"|just this|for a (?:sec|second|moment|minute|bit)|at the moment|temporar\w+|brb|one sec|hold on"
            r"|for today|halfway"
            r"|(?:in|back in) (?:a|\d+) (?:sec|min\w*)|line \d+|(?:i|we) just \w+|i(?:'?m| am) (?:currently |still "
            r"|now )?(?!using|colou?r)\w+ing\b|still \w+ing|(?:is|are) down\b)"
            r"|这次|这一次|本次|暂时|临时|等会|等下|待会|稍等|马上|一会|先别|先不|刚才|我?刚(?!好)|正在|还在"
            r"|第 ?\d+ ?行|今天先|我去"
        ),
    ),
    (
        4.0,
        lazy(
            r"\b(?:maybe(?! (?:\d|one|two|three))|perhaps|wonder\w*|what if|suppose|imagine|hypothetical\w*|curious"
            r"|thinking (?:out loud|about|of)|not sure|no idea|might|could be|some ?day|sometimes i|i (?:guess|wish"
            r"|swear|feel like)|in a parallel|if (?:we|it|i) (?:had|ever|were)|who knows|haven'?t decided|undecided"
            r"|toying|tempted|would be (?:nice|cool|fun))\b"
            r"|(?<![主只重需])要是|假如|脑洞|如果.{1,30}就好|假设|也许|或许|说不定|不知道|好像|在想|瞎|随便|琢磨|没想好|还没定|再说|有时候|感觉|会不会|没准|万一|纠结要"
        ),
    ),
    (
        2.5,
        lazy(
            r"\b(?:lol|lmao|haha\w*|i always forget|satisfying)\b|\b(?:ugh|thanks|thank you|thx|good (?:morning|night"
            r"|job|work)|nice|awesome|cheers)\b(?!.{40})|\bi (?:love|like|hate) (?:it|this|that|you)\b(?! when)"
            r"|\byou(?:'re| are) (?:the|a|so)\b"
            r"|我真服了|下班|开心|好爽|心累|(?:哈哈|谢谢|辛苦|好的|牛啊|唉|晚安|早上好)(?!.{16})"
        ),
    ),
)
ORDER_PENALTY = 1.5
# A long statement about technical things is seldom small talk, unless it reports what is broken right now.
TECHNICAL = lazy(r"\b[a-z]*\d\w*|\w[_./=-]\w|[a-z][A-Z]|\b[A-Z]{2,}|`|[A-Za-z]{2} ?[^\x00-\u303f]")
SYMPTOM = lazy(
    r"\b(?:i(?:'?m| am)? (?:get|getting|see|seeing|tried|ran|clicked)|(?:is|are|'s) (?:broken|failing|blank|stuck|red"
    r"|wrong|missing)|(?:doesn'?t|does not|not|isn'?t) (?:work|load|show|render)\w*"
    r"|fails with|throws|seems|looks|here'?s|here is|attached|above|below|this (?:one|file|function|line|error|test"
    r"|page)|you (?:just )?(?:wrote|added|made))\b"
    r"|报错|不显示|没反应|打不开|跑不起来|不生效|还是不|失败了|挂了|崩了|如下|上面|下面|这[段行里]|截图"
)

OUTCOME = (
    lazy(
        r"\b(?:root cause|caused by|because|due to|the (?:cause|bug|problem|issue|culprit) (?:was|is)|was|were|never"
        r"|did not|didn'?t|so the|which|while)\b|根因|原因|问题[出在是]|导致|由于|因为|原先|原来|之前|造成|没有|而|却"
    ),
    lazy(
        r"\b(?:now|fixed|changed|moved|migrated|replaced|switched|added|implemented|refactored|rewrote|introduced|removed|upgraded|converted|split|rewritten|extracted|wrapped)\b|现在|现已|改[为成用]|换成|已|实现|迁移|新增|重构|封装|移到|挪到|加了|改由|放到了|引入|接入|替代"
    ),
    lazy(
        r"\b(?:pass(?:es|ed|ing)?|verified|clean|went from|dropped|down from|reconcile\w*|zero|no longer|green|tested"
        r"|confirmed)\b|通过|验证|正常|缩短|降到|不再|没有再|回归|测试|生效"
    ),
    lazy(r"`[^`]+`|\w+[./_]\w+|[a-z][A-Z]|\d"),
)
DONE = lazy(
    r"\b(?:now|i(?:'ve| have)? \w+ed|i (?:rewrote|split|made|set|put|built|took)|was|were|fixed|went from"
    r"|down from)\b|^\w+ed |[.;] \w+ed "
    r"|现在|现已|已(?!有)|了(?!解)|改[为由用成]|完成|通过"
)
PLAN = lazy(
    r"\b(?:my plan|the plan|i (?:plan|propose|suggest|recommend|would)|i'?d |haven'?t (?:changed|touched|started"
    r"|made)|nothing (?:has been|is) changed|in general|generally|typically)\b"
    r"|我准备|我打算|初步|计划|思路|建议|还没有?[改动开]|一般来说|通常"
)
OFFER = lazy(
    r"\b(?:let me know|would you like|want me to|shall i|should i|i(?:'ll| will| can)|let me|you (?:can|could)"
    r"|feel free)\b|需要我|要不要|如需|如果你|我可以|接下来我|我先|你可以"
)
GENERAL = lazy(
    r"\b(?:(?:all|every|any) (?:of )?(?:my |our |other )?(?:projects?|repos?|repositor\w+)|across projects"
    r"|goes for everything)\b|所有项目|任何项目|哪个项目|每个项目|跨项目|其他项目"
)
