// Everyday words of requests to an agent, so that Chinese finds English descriptions and English finds Chinese ones.
// An entry is the usual written Chinese word, then its synonyms and spoken forms, then `=` and the English words.
import { stemOf } from "./english.js";

const ENTRIES = `
整理 收拾 整一下 整一整 整整 理一下 理一理 理理 归置 规整 捋一下 太乱 好乱 很乱 乱七八糟=organize tidy sort; 分类 归类 分门别类=classify categorize sort
清理 清一下 清一清 清掉 清空=clean cleanup; 删除 删掉 删了 去掉 移除=delete remove; 下载 下下来 扒下来=download; 上传=upload
文件夹 目录 资料夹=folder directory; 文件 档案=file; 文档=document; 桌面=desktop; 归档 存档=archive; 压缩 打包=compress zip
解压=unzip extract; 备份=backup; 恢复 还原 找回=restore recover; 撤销=undo; 重命名 改名 改个名=rename; 复制 拷贝=copy; 移动 挪=move
合并 拼在一起=merge combine; 拆分 分割=split; 去重 重复=duplicate; 同步=sync; 导出=export; 导入=import; 转换 转成 换成 换算=convert
搜索 查找 搜一下 搜搜 找一下 找找 搜寻 检索=search find; 查询 查一下 查查 查下=query lookup; 创建 新建 建个=create; 生成 做个 做一个=generate
编辑 修改 改一下 改改=edit; 发送 发个 发一封 发给 发条=send; 回复=reply; 阅读 读取 读一下=read; 写作 撰写 写个 写一 起草=write draft
总结 摘要 概括 归纳 讲了啥 说了啥 划重点=summarize summary; 翻译 翻成 译成 翻一下=translate translation; 润色 改写=polish rewrite
校对 错别字=proofread spelling; 语法=grammar; 分析=analyze analysis; 比较 对比=compare; 提取 抽取=extract; 识别=recognize detect
检查 查错=check; 监控 盯着 盯一下=monitor watch; 跟踪 追踪=track; 管理=manage; 安装=install; 更新 升级=update upgrade; 配置 设置=configure setup
发布 发表=publish post; 分享=share; 打印=print; 推荐=recommend; 计算 算一下 算算=calculate; 统计=statistics; 自动化=automate automation
天气 下雨 下雪 冷不冷 热不热 带伞 气温=weather forecast; 预报 预测=forecast predict; 温度=temperature; 空气质量 雾霾=air quality
邮件 邮箱 电邮 收件箱=email mail inbox; 消息 短信 讯息=message sms; 聊天=chat; 电话=phone call; 通知 推送=notification; 联系人 通讯录=contact
日历 日程 行事历=calendar schedule; 会议 开会=meeting; 纪要=minutes notes; 提醒 别忘了 叫我=remind reminder; 闹钟=alarm; 定时=timer cron schedule
待办=todo task; 任务=task; 项目=project; 计划 规划 安排=plan; 笔记 备忘录 记一下 记下来=note memo; 日记=journal diary; 记忆 记住=memory remember
书签 收藏=bookmark; 知识库=knowledge wiki; 时间=time; 时区=timezone; 日期=date; 习惯 打卡=habit; 专注=focus; 周报 日报 报告 报表=report
图片 图像 图档=image picture; 照片 相片 相册=photo; 截图 截屏 截个图=screenshot; 画图 画一 画个 画张 绘图 绘画=draw image; 图表=chart graph
流程图 架构图 示意图=diagram flowchart; 思维导图 脑图=mindmap; 图标=icon; 动图 表情包=gif meme; 水印=watermark; 背景=background; 裁剪=crop
尺寸 缩放=resize; 颜色 配色=color; 字体=font; 设计=design; 动画=animation; 摄像头 相机=camera; 二维码=qr; 封面 缩略图=thumbnail cover
视频 影片 录像=video; 剪辑=clip edit; 字幕=subtitle caption transcript; 音频 录音=audio recording; 语音 说话=voice speech
转录 转文字 转成文字 听写=transcribe transcription; 朗读 念出来 读出来 配音=tts speech; 音乐 歌曲 听歌 首歌 放歌=music song; 播放 放一首 放首=play playback
歌单=playlist; 播客=podcast; 音箱 音响=speaker; 音量=volume; 电影=movie film; 电视 剧集 追剧=tv show; 游戏=game; 书籍 电子书 本书=book ebook; 小说=novel
表格 电子表格=spreadsheet excel table; 幻灯片 演示文稿 简报=slides presentation powerpoint; 文本 文字=text; 格式=format; 模板=template; 表单=form
文章=article; 博客=blog; 新闻 资讯 头条 热点=news headline; 订阅=subscribe feed rss; 论文 文献=paper academic; 研究 调研=research; 百科=wikipedia
网页 网站 页面=web website page; 浏览器=browser; 链接 网址=link url; 爬虫 抓取 爬一下 爬取=scrape crawl; 域名=domain dns; 网络 网路=network
代码 源码 程式码=code; 编程 写代码=coding programming; 脚本=script; 仓库=repository repo; 提交=commit; 分支=branch; 审查 评审 审核=review audit
测试=test; 调试 排查=debug troubleshoot; 错误 报错 出错=error bug; 修复 修一下=fix; 重构=refactor; 构建 编译=build compile; 部署 上线=deploy deployment
服务器 伺服器=server; 容器=container docker; 集群=cluster kubernetes; 数据库 资料库=database sql; 数据=data; 接口=api; 日志=log; 性能=performance
优化=optimize; 依赖=dependency; 前端=frontend; 后端=backend; 界面=ui interface; 组件=component; 终端 命令行=terminal cli; 正则=regex; 工单=ticket issue
版本=version release; 磁盘 硬盘=disk; 内存=memory ram; 进程=process; 系统=system; 云盘 网盘=drive cloud storage; 无障碍=accessibility; 应用 软件=app
安全=security; 漏洞=vulnerability; 扫描=scan; 密码=password; 密钥=key secret; 加密=encrypt; 登录=login auth; 权限=permission; 隐私=privacy
模型=model; 提示词=prompt; 智能体=agent; 技能=skill; 工作流=workflow; 机器人=bot; 训练=train
股票 股价 炒股 股市 大盘=stock; 行情 市场=market; 基金=fund; 投资 理财=invest portfolio; 交易=trade; 加密货币 币价 虚拟币=crypto; 比特币=bitcoin
以太坊=ethereum; 钱包=wallet; 汇率 外汇=currency exchange; 美元=usd dollar; 价格 多少钱=price cost; 记账 开销 花销 支出 花了=expense spending
预算=budget; 发票=invoice receipt; 账单=bill; 财务 金融=finance; 银行=bank; 支付 付款=payment; 税务 报税=tax; 合同=contract; 法律=legal law
购物 网购 买东西=shopping; 商品 产品=product; 订单=order; 快递 包裹 物流=parcel package shipping; 优惠 折扣=discount deal; 外卖=food delivery
旅行 旅游 出差 行程=travel trip; 航班 机票 飞机=flight; 酒店 住宿=hotel; 火车 高铁 列车=train rail; 公交 地铁=transit bus metro; 打车=taxi ride
地图=map; 导航 路线 怎么走=directions route; 附近 周边=nearby places; 位置 地点=location place; 预订 预约=book reservation; 汽车=car vehicle; 充电=charge
餐厅 饭店 馆子 好吃=restaurant; 菜谱 食谱 做饭 做菜 吃什么 吃啥=recipe cooking meal; 咖啡=coffee; 健康=health; 健身 锻炼 运动=fitness workout
跑步=running; 睡眠 睡得=sleep; 体重 减肥=weight; 热量 卡路里 营养=calorie nutrition; 心率=heart; 医疗 看病=medical; 冥想=meditation
智能家居=smart home; 灯光 开灯 关灯 电灯 灯=light; 空调 暖气=thermostat; 扫地机=vacuum; 设备=device; 蓝牙=bluetooth; 手机=phone mobile; 电池=battery
学习=learn study; 课程=course; 单词 词汇=vocabulary word; 词典 字典=dictionary; 考试 测验=exam quiz; 数学=math; 英语 英文=english; 中文 汉语=chinese
简历=resume cv; 招聘 求职 找工作=job hiring; 面试=interview; 客户=customer crm; 销售=sales; 营销 推广=marketing; 广告=ads advertising
文案=copywriting; 品牌=brand; 关键词=keyword; 竞品 竞争对手=competitor; 社交=social; 帖子 发帖=post; 评论=comment; 趋势 热搜=trend; 问卷=survey
推特 推文 发推=twitter tweet; 油管=youtube; 微信 公众号=wechat; 飞书=feishu lark; 钉钉=dingtalk; 微博=weibo; 抖音=tiktok douyin; 小红书=xiaohongshu
哔哩哔哩=bilibili; 谷歌=google; 苹果=apple; 微软=microsoft; 亚马逊=amazon; 领英=linkedin; 特斯拉=tesla
体育 比赛 比分=sports score; 足球=football soccer; 篮球=basketball; 笑话 段子=joke; 故事=story; 星座 运势=horoscope astrology; 打招呼 问好=hello greet`;

export interface Concept {
  /** The first is the usual written word. */
  chinese: string[];
  /** Stems. */
  english: string[];
}

const CONCEPTS: readonly Concept[] = ENTRIES.trim()
  .split(/; |\n/)
  .map((entry) => {
    const [chinese = "", english = ""] = entry.split("=");
    return { chinese: chinese.split(" "), english: [...new Set(english.split(" ").map(stemOf))] };
  });

const BY_CHINESE = new Map(CONCEPTS.flatMap((concept) => concept.chinese.map((word) => [word, concept])));
const LONGEST_WORD = Math.max(...Array.from(BY_CHINESE.keys(), (word) => word.length));

/** The concepts in a stretch of Chinese. The longest word wins, so that 文件夹 is a folder and not a file. */
export function conceptsIn(run: string): Concept[] {
  const found: Concept[] = [];
  for (let at = 0; at < run.length; ) {
    let length = Math.min(LONGEST_WORD, run.length - at);
    while (length > 1 && !BY_CHINESE.has(run.slice(at, at + length))) length--;
    const concept = BY_CHINESE.get(run.slice(at, at + length));
    if (concept) found.push(concept);
    at += length;
  }
  return found;
}

export function conceptsOfStem(stem: string): Concept[] {
  return CONCEPTS.filter(({ english }) => english.includes(stem));
}
