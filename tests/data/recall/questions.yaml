# Model-written and model-labelled; see README.md.
# `needs` is text of the entry that answers, or null when nothing should be found.
# `vectors` asks with the fake embedder.

# Words.
- {ask: "How does retry work here?", needs: "doubles the wait"}
- {ask: "What do we have on the sitemap?", needs: "generated at night"}
- {ask: "哪些操作要先上锁？", needs: "先加行锁"}
- {ask: "客户的钱退了吗？", needs: "人工退款"}
- {ask: "带宽够用吗？", needs: "200 Mbps"}
- {ask: "I want to know how a guest order is found", needs: "hash of the email"}
- {ask: "What is planned for August?", needs: "moves to Leeds"}
- {ask: "Who came on 28 May?", needs: "auditors visit"}
- {ask: "5月20日有什么安排？", needs: "停电检修"}
- {ask: "The newsletter has wide thumbnails now. Who runs the newsletter? Where is the newsletter hosted? Is it our newsletter?", needs: "own subdomain"}
- {ask: "Which database?", needs: "Postgres 16"}
- {ask: "缓存用的什么？", needs: "Redis 挡住"}
- {ask: "Do I need pip or poetry to set this project up?", needs: "installed with uv"}
- {ask: "Where are the transaltions?", needs: "locale/"}
- {ask: "Morning! A buyer wrote to support that several garden chairs, two lamps and a folding table never showed up on the storefront, although the supplier swears that they were in the catalogue sent over the weekend. I reran the import locally and saw no crash. Any idea how to get them in?", needs: "pad each short"}
- {ask: "What does recon do?", needs: "Reconciliation compares"}
- {ask: "How does the check on barcodes work?", needs: "skips rows"}
- {ask: "Is a password required?", needs: "Passwordless"}

# What is around an entry.
- {ask: "Why did checkout hang under load?", needs: "waiting for a free connection"}
- {ask: "Why was the packing printer dropping jobs?", needs: "falls asleep"}
- {ask: "Why did Safari lose the wish list?", needs: "Local storage"}
- {ask: "小程序分享为什么没封面？", needs: "微信只认"}
- {ask: "Why did emoji vanish from gift messages?", needs: "latin1"}
- {ask: "Why did the nightly import stop?", needs: "renamed a column"}
- {ask: "积分什么情况下清零？", needs: "连续十二个月"}
- {ask: "What cured the loyalty deadlock?", needs: "capped the batch"}
- {ask: "秒杀排队是怎么变顺畅的？", needs: "改成了异步"}
- {ask: "What made autocomplete instant?", needs: "index on the SKU"}
- {ask: "What did we do about the captcha?", needs: "score to 0.3"}
- {ask: "验证码收不到怎么办？", needs: "换一家运营商"}
- {ask: "Why does the scanner beep?", needs: "keyboard mode"}
- {ask: "What timeout did the printer get?", needs: "30 seconds"}
- {ask: "What is the memory cap for the PDF renderer?", needs: "cap is 2 GB"}
- {ask: "What did we do about the black transparent images?", needs: "Pinned Pillow"}
- {ask: "每敲一个字就请求的问题是怎么解决的？", needs: "防抖"}
- {ask: "How do we detect fraud?", needs: "outside service"}
- {ask: "What is our Redis eviction setup?", needs: "is LRU"}

# Dates, speakers and kinds of entry.
- {ask: "What was deployed in April?", needs: "build 322"}
- {ask: "What did we do on 14 June?", needs: "Cleared 40 GB"}
- {ask: "昨天干了啥？", needs: "导出按钮的样式"}
- {ask: "How long does the maintainer want the audit trail to last?", needs: "One year"}
- {ask: "开发对购物车上限是什么意见？", needs: "五十件"}
- {ask: "When was the staging data refreshed?", needs: "last Friday"}
- {ask: "客服入口什么时候改版的？", needs: "上周改版"}
- {ask: "Is the coupon table partitioned?", needs: "by campaign"}
- {ask: "What does the canary do?", needs: "five percent"}
- {ask: "Anything I should know about feature flags?", needs: "named after their tracker ticket"}
- {ask: "Do refunds need approval?", needs: "approval from support"}
- {ask: "邮费怎么算？", needs: "按重量分三档"}
- {ask: "What about lint errors?", needs: "generated files"}
- {ask: "镜像构建是怎么安排的？", needs: "放在凌晨"}
- {ask: "What is the API rate limit?", needs: "90 requests"}
- {ask: "What line length do we use?", needs: "is 120"}
- {ask: "How are invoices rendered?", needs: "WeasyPrint"}
- {ask: "How long are backups kept?", needs: "35 days"}

# Vectors.
- {ask: "Is it usable for the blind?", needs: "screen readers", vectors: true}
- {ask: "Why does booting take ages?", needs: "sluggish for a minute", vectors: true}
- {ask: "Compose a haiku about autumn", needs: null, vectors: true}
- {ask: "品牌方面定了什么？", needs: "logo is teal", vectors: true}
- {ask: "品牌色是什么颜色？", needs: "logo is teal", vectors: true}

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
