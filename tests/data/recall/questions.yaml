# Model-written and model-labelled; see README.md.
# `needs` is text of the entry that answers, or null when nothing should be found. `leans_on` names the signal without which
# the answer ranks lower; a question with none is there to keep the set ordinary. `vectors` asks with the fake embedder.

# Words.
- {ask: "How does retry work here?", needs: "doubles the wait", leans_on: SATURATION}
- {ask: "What do we have on the sitemap?", needs: "generated at night", leans_on: LENGTH_NORMALISATION}
- {ask: "哪些操作要先上锁？", needs: "先加行锁", leans_on: CHARACTER}
- {ask: "客户的钱退了吗？", needs: "人工退款", leans_on: CHARACTER}
- {ask: "带宽够用吗？", needs: "200 Mbps", leans_on: BIGRAM}
- {ask: "I want to know how a guest order is found", needs: "hash of the email", leans_on: FRAMING_WORD}
- {ask: "What is planned for August?", needs: "moves to Leeds", leans_on: DATE_WORD}
- {ask: "Who came on 28 May?", needs: "auditors visit", leans_on: NAMED_DAY}
- {ask: "5月20日有什么安排？", needs: "停电检修", leans_on: NAMED_DAY}
- {ask: "The newsletter has wide thumbnails now. Who runs the newsletter? Where is the newsletter hosted? Is it our newsletter?", needs: "own subdomain", leans_on: QUERY_REPEAT}
- {ask: "Which database?", needs: "Postgres 16", leans_on: CONCEPT_NAMED}
- {ask: "缓存用的什么？", needs: "Redis 挡住", leans_on: CONCEPT_NAMED}
- {ask: "Do I need pip or poetry to set this project up?", needs: "installed with uv", leans_on: CONCEPT_TOUCHED}
- {ask: "Where are the transaltions?", needs: "locale/", leans_on: TYPO}
- {ask: "Morning! A buyer wrote to support that several garden chairs, two lamps and a folding table never showed up on the storefront, although the supplier swears that they were in the catalogue sent over the weekend. I reran the import locally and saw no crash. Any idea how to get them in?", needs: "pad each short", leans_on: WORD_FEEDBACK}
- {ask: "What does recon do?", needs: "Reconciliation compares", leans_on: COMPLETION}
- {ask: "How does the check on barcodes work?", needs: "skips rows", leans_on: LONGER_FORM}
- {ask: "Is a password required?", needs: "Passwordless", leans_on: LONGER_FORM}

# What is around an entry.
- {ask: "Why did checkout hang under load?", needs: "waiting for a free connection", leans_on: PREVIOUS}
- {ask: "Why was the packing printer dropping jobs?", needs: "falls asleep", leans_on: PREVIOUS}
- {ask: "Why did Safari lose the wish list?", needs: "Local storage", leans_on: PREVIOUS}
- {ask: "小程序分享为什么没封面？", needs: "微信只认", leans_on: PREVIOUS}
- {ask: "Why did emoji vanish from gift messages?", needs: "latin1", leans_on: PREVIOUS}
- {ask: "Why did the nightly import stop?", needs: "renamed a column", leans_on: PREVIOUS_QUESTION}
- {ask: "积分什么情况下清零？", needs: "连续十二个月", leans_on: PREVIOUS_QUESTION}
- {ask: "What cured the loyalty deadlock?", needs: "capped the batch", leans_on: NEXT}
- {ask: "秒杀排队是怎么变顺畅的？", needs: "改成了异步", leans_on: NEXT}
- {ask: "What made autocomplete instant?", needs: "index on the SKU", leans_on: NEXT}
- {ask: "What did we do about the captcha?", needs: "score to 0.3", leans_on: SECOND_NEIGHBOUR}
- {ask: "验证码收不到怎么办？", needs: "换一家运营商", leans_on: SECOND_NEIGHBOUR}
- {ask: "Why does the scanner beep?", needs: "keyboard mode", leans_on: SECOND_NEIGHBOUR}
- {ask: "What timeout did the printer get?", needs: "30 seconds", leans_on: GROUP}
- {ask: "What is the memory cap for the PDF renderer?", needs: "cap is 2 GB", leans_on: GROUP}
- {ask: "What did we do about the black transparent images?", needs: "Pinned Pillow", leans_on: GROUP}
- {ask: "每敲一个字就请求的问题是怎么解决的？", needs: "防抖", leans_on: GROUP}
- {ask: "How do we detect fraud?", needs: "outside service", leans_on: GROUP_SATURATION}
- {ask: "What is our Redis eviction setup?", needs: "is LRU", leans_on: GROUP_LENGTH_NORMALISATION}

# Dates, speakers and kinds of entry.
- {ask: "What was deployed in April?", needs: "build 322", leans_on: PERIOD}
- {ask: "What did we do on 14 June?", needs: "Cleared 40 GB", leans_on: PERIOD_FLOOR}
- {ask: "昨天干了啥？", needs: "导出按钮的样式", leans_on: PERIOD_FLOOR}
- {ask: "How long does the maintainer want the audit trail to last?", needs: "One year", leans_on: SPEAKER}
- {ask: "开发对购物车上限是什么意见？", needs: "五十件", leans_on: SPEAKER}
- {ask: "When was the staging data refreshed?", needs: "last Friday", leans_on: TELLS_TIME}
- {ask: "客服入口什么时候改版的？", needs: "上周改版", leans_on: TELLS_TIME}
- {ask: "Is the coupon table partitioned?", needs: "by campaign", leans_on: ASKS}
- {ask: "What does the canary do?", needs: "five percent", leans_on: SHORT_TURN}
- {ask: "Anything I should know about feature flags?", needs: "named after their tracker ticket", leans_on: IMPORTANCE}
- {ask: "Do refunds need approval?", needs: "approval from support", leans_on: CURATED}
- {ask: "邮费怎么算？", needs: "按重量分三档", leans_on: CURATED}
- {ask: "What about lint errors?", needs: "generated files", leans_on: FRAGMENT}
- {ask: "镜像构建是怎么安排的？", needs: "放在凌晨", leans_on: FRAGMENT}
- {ask: "What is the API rate limit?", needs: "90 requests", leans_on: FRESHNESS}
- {ask: "What line length do we use?", needs: "is 120", leans_on: GLOBAL_SCOPE}
- {ask: "How are invoices rendered?", needs: "WeasyPrint", leans_on: HISTORY}
- {ask: "How long are backups kept?", needs: "35 days", leans_on: UNTRUSTED}

# Vectors.
- {ask: "Is it usable for the blind?", needs: "screen readers", leans_on: VECTOR_SCALE, vectors: true}
- {ask: "Why does booting take ages?", needs: "sluggish for a minute", leans_on: VECTOR_FEEDBACK, vectors: true}
- {ask: "Compose a haiku about autumn", needs: null, leans_on: VECTOR_FLOOR, vectors: true}
- {ask: "品牌方面定了什么？", needs: "logo is teal", leans_on: LONG_ENTRY, vectors: true}
- {ask: "品牌色是什么颜色？", needs: "logo is teal", leans_on: WEAK_WORDS, vectors: true}

# Others. Some are missed today.
- {ask: "Which port is staging on?", needs: "8443"}
- {ask: "Can I change an old migration?", needs: "Never edit a migration"}
- {ask: "How do I verify that a webhook is genuine?", needs: "HMAC-SHA256"}
- {ask: "Why are customers not getting their emails?", needs: "SPF record"}
- {ask: "How was the failing tax test mended?", needs: "Froze the clock"}
- {ask: "Can prices be decimals?", needs: "whole cents"}
- {ask: "What happens if a payment is refused?", needs: "declined card"}
- {ask: "优惠券能和别的活动一起用吗？", needs: "不能和会员折扣叠加"}
- {ask: "提交信息怎么写？", needs: "用英文写"}
- {ask: "首页轮播图有几张？", needs: "有三张"}
- {ask: "What is the threshold for free shipping?", needs: "55 euros"}
- {ask: "新人礼包是多少？", needs: "二十元"}
- {ask: "What became of the PDF renderer leak?", needs: "found the cause"}
- {ask: "What helped with the slow app?", needs: "halved the latency", vectors: true}
- {ask: "What happens on 20 June?", needs: "price freeze starts"}
- {ask: "How big is a thumbnail?", needs: "320 pixels"}
- {ask: "接口里没用的字段能去掉吗？", needs: "只增不删"}
- {ask: "头像最大能传多大？", needs: "5 MB"}
- {ask: "账对不上会怎样？", needs: "差额超过一元"}
- {ask: "消息队列用的是哪个？", needs: "RabbitMQ"}
