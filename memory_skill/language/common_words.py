"""Words so frequent in any text that sharing one says little, however rare it is in a small memory."""

from .terms import stem_all

COMMON = frozenset(
    stem_all(
        """able actually add ago ahead almost already always amazing another anyone appreciate around ask awesome
        away back bad base begin believe big bring call case change check clear close code come complete
        consider continue cool correct couple create current day definitely detail different easy end enjoy
        enough especially every everything exactly example excite explain explore far fast feel file finally
        find fine finish first fix focus follow free full fun function glad happen happy hard hear high hope
        hour idea important include instead interest issue keep last late learn least leave less life line
        list little live long love main matter mean mind minute moment month morning move name never next
        night note number offer often old open option part people perfect pick place plan play point
        possible pretty probably problem provide put question quick quite rather read ready real reason
        remember result run second see seem set share short side simple since small someone soon sorry
        specific start stay step stop stuff super take talk thought three time today together top totally
        true turn two understand update user wait week whole without wonder word work world worry write
        wrong wow yeah year yet 一些 一样 一直 一起 一定 一般 不是 不要 不会 不能 不好 东西 为什 主要 事情
        今天 介绍 他们 以后 但是 你们 使用 其他 出来 只是 只有 可能 因为 地方 大家 如果 完成 就是 已经 开始
        很多 怎样 意思 感觉 我们 所以 所有 方法 方式 时间 最好 最近 有关 有没 比较 然后 特别 相关 看看 继续
        自己 解释 计划 这些 这么 这样 还有 那么 重要 问题 非常 早上 晚上 名字 喜欢 修改 文件 代码""".split()
    )
)
