- method: none
  prompt: Q alone, as far as the rows show
  decoding: not recorded
  confidence: high
  run: llava\_ov\_7b
  model: LLaVA-OV-7B
  adversarial: '87.8'
  popular: '89.0'
  random: '90.2'
  source: '[FlyGCB/beyond-pope](https://github.com/FlyGCB/beyond-pope/tree/679ada8ad3b62a8183ebe28371c72cc1cdf8673f)'
- method: DPO on RLHF-V
  prompt: Q + " Please answer with yes or no."
  decoding: greedy
  confidence: high
  run: qwen3vl8b\_dpo\_rlhfv
  model: Qwen3-VL-8B-Instruct
  adversarial: '87.3'
  popular: '88.6'
  random: '90.8'
  source: '[796joker/vqa-hallucination](https://github.com/796joker/vqa-hallucination/tree/b86405ce137871ccd2272bcc31da4ce0106949f2)'
- method: DPO on RLAIF-V
  prompt: Q + " Please answer with yes or no."
  decoding: greedy
  confidence: high
  run: qwen3vl8b\_dpo\_rlaifv
  model: Qwen3-VL-8B-Instruct
  adversarial: '87.2'
  popular: '89.2'
  random: '91.8'
  source: '[796joker/vqa-hallucination](https://github.com/796joker/vqa-hallucination/tree/b86405ce137871ccd2272bcc31da4ce0106949f2)'
- method: none
  prompt: Q + " Please answer with yes or no."
  decoding: greedy
  confidence: high
  run: qwen3vl8b
  model: Qwen3-VL-8B-Instruct
  adversarial: '87.0'
  popular: '88.9'
  random: '91.2'
  source: '[796joker/vqa-hallucination](https://github.com/796joker/vqa-hallucination/tree/b86405ce137871ccd2272bcc31da4ce0106949f2)'
- method: SFT 5K, then DPO beta 1, 1 epoch
  prompt: Q + " Please answer with yes or no."
  decoding: greedy
  confidence: high
  run: qwen3vl8b\_sft5k\_dpo
  model: Qwen3-VL-8B-Instruct
  adversarial: '87.0'
  popular: '88.4'
  random: '89.9'
  source: '[796joker/vqa-hallucination](https://github.com/796joker/vqa-hallucination/tree/b86405ce137871ccd2272bcc31da4ce0106949f2)'
- method: none
  prompt: Q alone, as far as the rows show
  decoding: not recorded
  confidence: high
  run: qwen2vl\_7b
  model: Qwen2-VL-7B
  adversarial: '86.8'
  popular: '88.8'
  random: '91.2'
  source: '[FlyGCB/beyond-pope](https://github.com/FlyGCB/beyond-pope/tree/679ada8ad3b62a8183ebe28371c72cc1cdf8673f)'
- method: none
  prompt: Q + "Answer the question using a single word or phrase." (joined by a literal backslash-n)
  decoding: greedy
  confidence: high
  run: l16v7
  model: LLaVA-1.6-Vicuna-7B
  adversarial: '86.5'
  popular: '87.6'
  random: '88.8'
  source: '[Marcowky/LLaVA](https://github.com/Marcowky/LLaVA/tree/716ea14a9d1a251e99f98deb2b7ba807e2d940dd)'
- method: SmoothGuard (noisy copies, vote)
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: greedy
  confidence: medium
  run: qwen25vl7b\_smooth
  model: Qwen2.5-VL-7B-Instruct
  adversarial: '86.4'
  popular: '87.6'
  random: '88.2'
  source: '[GuangzhiSu/SmoothGuard](https://github.com/GuangzhiSu/SmoothGuard/tree/03548885a829f65a16928f753ff2e25a3e5e0036)'
- method: LoRA SFT, 5K of LLaVA-Instruct
  prompt: Q + " Please answer with yes or no."
  decoding: greedy
  confidence: high
  run: qwen3vl8b\_sft5k
  model: Qwen3-VL-8B-Instruct
  adversarial: '85.9'
  popular: '89.4'
  random: '92.5'
  source: '[796joker/vqa-hallucination](https://github.com/796joker/vqa-hallucination/tree/b86405ce137871ccd2272bcc31da4ce0106949f2)'
- method: none
  prompt: VLMEvalKit's
  decoding: not recorded
  confidence: high
  run: vila13b
  model: VILA1.5-13B
  adversarial: '85.7'
  popular: '86.5'
  random: '87.5'
  source: '[open-compass/VLMEvalKit](https://github.com/open-compass/VLMEvalKit/tree/c03bc048e678d619accc1152ffa0cabe51d31309)'
- method: none
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: greedy (LLaVA's script)
  confidence: high
  run: l15\_13b
  model: LLaVA-1.5-13B
  adversarial: '85.5'
  popular: '87.4'
  random: '88.0'
  source: '[yfzhang114/LLaVA-Align](https://github.com/yfzhang114/LLaVA-Align/tree/dfbecfa7ac72c12dc6faf8ad7113a1b9a174101a)'
- method: none
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: greedy
  confidence: high
  run: l15\_haoming
  model: LLaVA-1.5-7B
  adversarial: '85.1'
  source: '[Haoming2000/VLM-Benchmarks](https://github.com/Haoming2000/VLM-Benchmarks/tree/6d394c981c5f7300c12905b2d5bbb14898399730)'
- method: SFT 50K, then DPO beta 1
  prompt: Q + " Please answer with yes or no."
  decoding: greedy
  confidence: high
  run: qwen3vl8b\_sft50k\_dpo
  model: Qwen3-VL-8B-Instruct
  adversarial: '84.8'
  popular: '85.8'
  random: '86.6'
  source: '[796joker/vqa-hallucination](https://github.com/796joker/vqa-hallucination/tree/b86405ce137871ccd2272bcc31da4ce0106949f2)'
- method: VCD
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l16v13\_vcd
  model: LLaVA-1.6-Vicuna-13B
  adversarial: '84.6'
  popular: '86.1'
  random: '86.8'
  source: '[Aurnawr/cd-rethinking](https://github.com/Aurnawr/cd-rethinking/tree/ff570ac3e141a0d52f35a9405f38c887a7e82a8c)'
- method: DPO on synthetic pairs
  prompt: Q alone
  decoding: greedy
  confidence: medium
  run: l15\_vdpo\_synth\_dpo
  model: LLaVA-1.5-7B
  adversarial: '84.5'
  popular: '87.9'
  random: '89.2'
  source: '[YuxiXie/V-DPO](https://github.com/YuxiXie/V-DPO/tree/c41566d50bfe35c41b47493380cfc069f7644cb3)'
- method: SHIELD
  prompt: as in the rows
  decoding: sampling (assumed from the LLaVA script)
  confidence: high
  run: qwenvl\_shield
  model: Qwen-VL
  adversarial: '84.4'
  popular: '87.7'
  random: '89.3'
  source: '[hukcc/SHIELD](https://github.com/hukcc/SHIELD/tree/0a60786da6a6e52c15babc9501984df7eb05a166)'
- method: V-DPO (cfg) on synthetic pairs
  prompt: Q alone
  decoding: greedy
  confidence: medium
  run: l15\_vdpo\_synth\_cfg
  model: LLaVA-1.5-7B
  adversarial: '84.2'
  popular: '87.6'
  random: '89.1'
  source: '[YuxiXie/V-DPO](https://github.com/YuxiXie/V-DPO/tree/c41566d50bfe35c41b47493380cfc069f7644cb3)'
- method: none
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: greedy
  confidence: medium
  run: qwen25vl7b
  model: Qwen2.5-VL-7B-Instruct
  adversarial: '84.1'
  popular: '84.8'
  random: '85.8'
  source: '[GuangzhiSu/SmoothGuard](https://github.com/GuangzhiSu/SmoothGuard/tree/03548885a829f65a16928f753ff2e25a3e5e0036)'
- method: none (llava-hf port)
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: greedy
  confidence: high
  run: l15\_smoothguard
  model: LLaVA-1.5-7B
  adversarial: '84.0'
  popular: '86.3'
  random: '87.0'
  source: '[GuangzhiSu/SmoothGuard](https://github.com/GuangzhiSu/SmoothGuard/tree/03548885a829f65a16928f753ff2e25a3e5e0036)'
- method: none (llava-hf port)
  prompt: Q + "Answer only yes or no based on the image."
  decoding: greedy
  confidence: high
  run: l15\_p800
  model: LLaVA-1.5-7B
  adversarial: '83.8'
  popular: '85.9'
  random: '87.5'
  source: '[pranayreddy241/Project\_800](https://github.com/pranayreddy241/Project_800/tree/e9b9fbeaff9a7af862cb9761377bbed7349a9fe5)'
- method: DPO on RLHF-V
  prompt: Q alone
  decoding: greedy
  confidence: medium
  run: l15\_vdpo\_rlhfv\_dpo
  model: LLaVA-1.5-7B
  adversarial: '83.8'
  popular: '88.2'
  random: '90.2'
  source: '[YuxiXie/V-DPO](https://github.com/YuxiXie/V-DPO/tree/c41566d50bfe35c41b47493380cfc069f7644cb3)'
- method: ICD
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l16v13\_icd
  model: LLaVA-1.6-Vicuna-13B
  adversarial: '83.7'
  popular: '85.0'
  random: '85.6'
  source: '[Aurnawr/cd-rethinking](https://github.com/Aurnawr/cd-rethinking/tree/ff570ac3e141a0d52f35a9405f38c887a7e82a8c)'
- method: V-DPO (cfg) on RLHF-V
  prompt: Q alone
  decoding: greedy
  confidence: medium
  run: l15\_vdpo\_rlhfv\_cfg
  model: LLaVA-1.5-7B
  adversarial: '83.7'
  popular: '88.3'
  random: '90.3'
  source: '[YuxiXie/V-DPO](https://github.com/YuxiXie/V-DPO/tree/837db66ca2d5ae2b22450469eee5b0777ccafa69)'
- method: none
  prompt: Q alone, as far as the rows show
  decoding: not recorded
  confidence: high
  run: llama32v\_11b
  model: Llama-3.2-11B
  adversarial: '83.6'
  popular: '87.4'
  random: '91.3'
  source: '[FlyGCB/beyond-pope](https://github.com/FlyGCB/beyond-pope/tree/679ada8ad3b62a8183ebe28371c72cc1cdf8673f)'
- method: stricter prompt (the owner's "OPERA-lite"; not OPERA)
  prompt: Q + "Answer only yes or no. Base your answer strictly on visible evidence ..."
  decoding: greedy, repetition penalty 1.05
  confidence: high
  run: l15\_p800\_strict
  model: LLaVA-1.5-7B
  adversarial: '83.6'
  popular: '85.7'
  random: '87.1'
  source: '[pranayreddy241/Project\_800](https://github.com/pranayreddy241/Project_800/tree/e9b9fbeaff9a7af862cb9761377bbed7349a9fe5)'
- method: none
  prompt: VLMEvalKit's
  decoding: not recorded
  confidence: high
  run: vila8b
  model: Llama-3-VILA1.5-8B
  adversarial: '83.4'
  popular: '85.1'
  random: '86.6'
  source: '[open-compass/VLMEvalKit](https://github.com/open-compass/VLMEvalKit/tree/c03bc048e678d619accc1152ffa0cabe51d31309)'
- method: none
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: greedy
  confidence: high
  run: l15\_rethink\_greedy
  model: LLaVA-1.5-7B
  adversarial: '83.3'
  popular: '85.9'
  random: '87.0'
  source: '[ustc-hyin/cd\_rethink](https://github.com/ustc-hyin/cd_rethink/tree/4303279285657c014b5004f11613ce224b944f57)'
- method: adaptive plausibility constraint alone (control)
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l16v13\_apc
  model: LLaVA-1.6-Vicuna-13B
  adversarial: '83.1'
  popular: '84.4'
  random: '85.5'
  source: '[Aurnawr/cd-rethinking](https://github.com/Aurnawr/cd-rethinking/tree/ff570ac3e141a0d52f35a9405f38c887a7e82a8c)'
- method: SID
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l16v13\_sid
  model: LLaVA-1.6-Vicuna-13B
  adversarial: '83.1'
  popular: '84.8'
  random: '85.9'
  source: '[Aurnawr/cd-rethinking](https://github.com/Aurnawr/cd-rethinking/tree/ff570ac3e141a0d52f35a9405f38c887a7e82a8c)'
- method: none
  prompt: Q alone, as far as the rows show
  decoding: not recorded
  confidence: high
  run: internvl2\_8b
  model: InternVL2.5-8B
  adversarial: '83.0'
  popular: '87.8'
  random: '93.6'
  source: '[FlyGCB/beyond-pope](https://github.com/FlyGCB/beyond-pope/tree/679ada8ad3b62a8183ebe28371c72cc1cdf8673f)'
- method: SHIELD
  prompt: Q + " Please answer this question with one word."
  decoding: sampling
  confidence: high
  run: l15\_shield
  model: LLaVA-1.5-7B
  adversarial: '82.5'
  popular: '87.4'
  random: '91.4'
  source: '[hukcc/SHIELD](https://github.com/hukcc/SHIELD/tree/0a60786da6a6e52c15babc9501984df7eb05a166)'
- method: none
  prompt: Q + " Please answer yes or no."
  decoding: greedy
  confidence: high
  run: l15\_visionzipexp
  model: LLaVA-1.5-7B
  adversarial: '82.5'
  popular: '85.3'
  random: '86.9'
  source: '[W1nd55/VisionZip-exp](https://github.com/W1nd55/VisionZip-exp/tree/982c9384a8d1d878114565a4a423fdbb32178251)'
- method: SHIELD
  prompt: Q + " Please answer this question with one word."
  decoding: sampling (assumed from the LLaVA script)
  confidence: medium
  run: instructblip\_shield
  model: InstructBLIP
  adversarial: '82.4'
  popular: '85.1'
  random: '88.1'
  source: '[hukcc/SHIELD](https://github.com/hukcc/SHIELD/tree/0a60786da6a6e52c15babc9501984df7eb05a166)'
- method: activation steering, alpha 2 (best of four tried)
  prompt: Q alone
  decoding: greedy
  confidence: medium
  run: l15\_steer2
  model: LLaVA-1.5-7B
  adversarial: '82.0'
  source: '[quan-0811/vlm-causality](https://github.com/quan-0811/vlm-causality/tree/9bccd8814f1b7d5b4e64829f31313a092f485519)'
- method: VCD
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: medium
  run: l15\_attn\_vcd
  model: LLaVA-1.5-7B
  adversarial: '82.0'
  popular: '84.2'
  random: '86.1'
  source: '[yao-ustc/Attention\_vcd](https://github.com/yao-ustc/Attention_vcd/tree/625bc197f30fe9afda26e2425ab885bae9b99710)'
- method: VCD
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l15\_rethink\_vcd
  model: LLaVA-1.5-7B
  adversarial: '82.0'
  popular: '85.6'
  random: '88.2'
  source: '[Aurnawr/cd-rethinking](https://github.com/Aurnawr/cd-rethinking/tree/2341f49dd59b42704944145bf6e319ad5bc7062b)'
- method: SID
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l15\_rethink\_sid
  model: LLaVA-1.5-7B
  adversarial: '82.0'
  popular: '85.7'
  random: '87.7'
  source: '[Aurnawr/cd-rethinking](https://github.com/Aurnawr/cd-rethinking/tree/2341f49dd59b42704944145bf6e319ad5bc7062b)'
- method: adaptive plausibility constraint alone (control)
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l15\_rethink\_apc
  model: LLaVA-1.5-7B
  adversarial: '81.9'
  popular: '84.5'
  random: '86.6'
  source: '[Aurnawr/cd-rethinking](https://github.com/Aurnawr/cd-rethinking/tree/2341f49dd59b42704944145bf6e319ad5bc7062b)'
- method: ICD
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l15\_rethink\_icd
  model: LLaVA-1.5-7B
  adversarial: '81.9'
  popular: '84.1'
  random: '86.2'
  source: '[Aurnawr/cd-rethinking](https://github.com/Aurnawr/cd-rethinking/tree/2341f49dd59b42704944145bf6e319ad5bc7062b)'
- method: adaptive plausibility constraint alone (control)
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l15\_rethink\_apc\_rerun
  model: LLaVA-1.5-7B
  adversarial: '81.8'
  popular: '84.7'
  random: '86.0'
  source: '[Aurnawr/cd-rethinking](https://github.com/Aurnawr/cd-rethinking/tree/5cdabf1f48869daf7717ba971a33c508d869b1ae)'
- method: contrast with a perturbed attention layer
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: medium
  run: l15\_attn\_neg
  model: LLaVA-1.5-7B
  adversarial: '81.6'
  popular: '84.2'
  random: '85.5'
  source: '[yao-ustc/Attention\_vcd](https://github.com/yao-ustc/Attention_vcd/tree/625bc197f30fe9afda26e2425ab885bae9b99710)'
- method: VCD
  prompt: Q + " Please answer this question with one word."
  decoding: sampling, T=1, seed 55
  confidence: high
  run: l16m7\_vcd
  model: LLaVA-1.6-Mistral-7B
  adversarial: '81.4'
  popular: '83.5'
  random: '84.7'
  source: '[TracyZhao24/VCD](https://github.com/TracyZhao24/VCD/tree/6d3ef6f87ea2c32ddcbfdb0d9a5b0512048d5ffc)'
- method: LoRA SFT, 50K of LLaVA-Instruct
  prompt: Q + " Please answer with yes or no."
  decoding: greedy
  confidence: high
  run: qwen3vl8b\_sft50k
  model: Qwen3-VL-8B-Instruct
  adversarial: '81.4'
  popular: '85.4'
  random: '89.9'
  source: '[796joker/vqa-hallucination](https://github.com/796joker/vqa-hallucination/tree/b86405ce137871ccd2272bcc31da4ce0106949f2)'
- method: none
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l16v13\_sample
  model: LLaVA-1.6-Vicuna-13B
  adversarial: '81.3'
  popular: '83.5'
  random: '85.0'
  source: '[Aurnawr/cd-rethinking](https://github.com/Aurnawr/cd-rethinking/tree/ff570ac3e141a0d52f35a9405f38c887a7e82a8c)'
- method: FARE eps 2 robust CLIP encoder
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: greedy
  confidence: medium
  run: l15\_fare2
  model: LLaVA-1.5-7B
  adversarial: '80.6'
  popular: '83.7'
  random: '84.0'
  source: '[ShichenHuang0423/KeyToken](https://github.com/ShichenHuang0423/KeyToken/tree/9329b337947cbda8acaa08574bb878ad7a5dda9f)'
- method: none
  prompt: Q alone, as far as the rows show
  decoding: not recorded
  confidence: high
  run: phi35v\_4b
  model: Phi-3.5-Vision
  adversarial: '80.4'
  popular: '82.3'
  random: '83.4'
  source: '[FlyGCB/beyond-pope](https://github.com/FlyGCB/beyond-pope/tree/679ada8ad3b62a8183ebe28371c72cc1cdf8673f)'
- method: none (llava-hf port)
  prompt: Q alone
  decoding: greedy
  confidence: high
  run: l15\_causality
  model: LLaVA-1.5-7B
  adversarial: '80.3'
  popular: '86.2'
  random: '89.9'
  source: '[quan-0811/vlm-causality](https://github.com/quan-0811/vlm-causality/tree/9bccd8814f1b7d5b4e64829f31313a092f485519)'
- method: none (llava-hf port)
  prompt: 'Q alone (inferred: nearly the same answers as l15\_causality)'
  decoding: greedy
  confidence: medium
  run: l15\_steer0
  model: LLaVA-1.5-7B
  adversarial: '80.3'
  source: '[quan-0811/vlm-causality](https://github.com/quan-0811/vlm-causality/tree/9bccd8814f1b7d5b4e64829f31313a092f485519)'
- method: SmoothGuard (noisy copies, vote)
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: greedy
  confidence: medium
  run: l15\_smoothguard\_smooth
  model: LLaVA-1.5-7B
  adversarial: '80.1'
  popular: '82.2'
  random: '82.7'
  source: '[GuangzhiSu/SmoothGuard](https://github.com/GuangzhiSu/SmoothGuard/tree/03548885a829f65a16928f753ff2e25a3e5e0036)'
- method: none
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: medium
  run: l15\_attn\_base
  model: LLaVA-1.5-7B
  adversarial: '80.1'
  popular: '83.4'
  random: '83.4'
  source: '[yao-ustc/Attention\_vcd](https://github.com/yao-ustc/Attention_vcd/tree/625bc197f30fe9afda26e2425ab885bae9b99710)'
- method: none
  prompt: Q + "Answer the question using a single word or phrase."
  decoding: sampling, T=1
  confidence: high
  run: l15\_rethink\_sample
  model: LLaVA-1.5-7B
  adversarial: '79.8'
  popular: '81.7'
  random: '83.6'
  source: '[ustc-hyin/cd\_rethink](https://github.com/ustc-hyin/cd_rethink/tree/4303279285657c014b5004f11613ce224b944f57)'
- method: none
  prompt: Q alone
  decoding: greedy
  confidence: high
  run: l15\_vdpo\_base
  model: LLaVA-1.5-7B
  adversarial: '79.8'
  popular: '86.2'
  random: '89.6'
  source: '[YuxiXie/V-DPO](https://github.com/YuxiXie/V-DPO/tree/62393a5a41f6d3384b2682ae9eec5e32d73507cb)'
- method: no unless a blurred copy agrees (the owner's "VCD-lite"; not VCD)
  prompt: Q + "Answer only yes or no based on the image."
  decoding: greedy
  confidence: high
  run: l15\_p800\_veto
  model: LLaVA-1.5-7B
  adversarial: '78.3'
  popular: '79.6'
  random: '80.4'
  source: '[pranayreddy241/Project\_800](https://github.com/pranayreddy241/Project_800/tree/e9b9fbeaff9a7af862cb9761377bbed7349a9fe5)'
- method: none
  prompt: 'unsure: script has Q alone, but the answers are single words'
  decoding: sampling, T=1, seed 55
  confidence: medium
  run: l15\_cs263
  model: LLaVA-1.5-7B
  adversarial: '78.3'
  random: '82.6'
  source: '[ruichenZz/cs263-final-project](https://github.com/ruichenZz/cs263-final-project/tree/95240a3b8f0ec1e8d4b2823b3329668d36df3e02)'
- method: VisionZip, 64 tokens
  prompt: Q + " Please answer yes or no."
  decoding: greedy
  confidence: high
  run: l15\_visionzip64
  model: LLaVA-1.5-7B
  adversarial: '78.3'
  popular: '80.5'
  random: '80.5'
  source: '[W1nd55/VisionZip-exp](https://github.com/W1nd55/VisionZip-exp/tree/982c9384a8d1d878114565a4a423fdbb32178251)'
- method: none
  prompt: Q alone, as far as the rows show
  decoding: not recorded
  confidence: medium
  run: paligemma2\_3b
  model: PaliGemma2-3B
  adversarial: '71.1'
  popular: '81.8'
  random: '82.4'
  source: '[FlyGCB/beyond-pope](https://github.com/FlyGCB/beyond-pope/tree/679ada8ad3b62a8183ebe28371c72cc1cdf8673f)'
- method: AGLA
  prompt: Q + " Please answer this question with one word."
  decoding: sampling, T=1, seed 55
  confidence: high
  run: l15\_agla
  model: LLaVA-1.5-7B
  popular: '85.9'
  source: '[wenxuan-swx/VCD-AGLA-combined](https://github.com/wenxuan-swx/VCD-AGLA-combined/tree/5d15a0b14526e4079556ed0bac2a9df6c5a3262f)'
- method: none
  prompt: Q + " Please answer this question with one word."
  decoding: sampling, T=1, seed 55
  confidence: high
  run: l15\_agla\_base
  model: LLaVA-1.5-7B
  popular: '82.1'
  source: '[wenxuan-swx/VCD-AGLA-combined](https://github.com/wenxuan-swx/VCD-AGLA-combined/tree/5d15a0b14526e4079556ed0bac2a9df6c5a3262f)'
- method: VCD + AGLA
  prompt: Q + " Please answer this question with one word."
  decoding: sampling, T=1, seed 55
  confidence: high
  run: l15\_agla\_both
  model: LLaVA-1.5-7B
  popular: '86.0'
  source: '[wenxuan-swx/VCD-AGLA-combined](https://github.com/wenxuan-swx/VCD-AGLA-combined/tree/5d15a0b14526e4079556ed0bac2a9df6c5a3262f)'
- method: VCD
  prompt: Q + " Please answer this question with one word."
  decoding: sampling, T=1, seed 55
  confidence: high
  run: l15\_agla\_vcd
  model: LLaVA-1.5-7B
  popular: '83.4'
  source: '[wenxuan-swx/VCD-AGLA-combined](https://github.com/wenxuan-swx/VCD-AGLA-combined/tree/5d15a0b14526e4079556ed0bac2a9df6c5a3262f)'
- method: none
  prompt: Q + " Please answer this question with one word."
  decoding: sampling, T=1
  confidence: medium
  run: l15\_yeutong
  model: LLaVA-1.5-7B
  popular: '82.2'
  source: '[yeutong/VCD](https://github.com/yeutong/VCD/tree/51e92d27e8fbffac6bc2ac53fdb922c0794c0885)'
- method: VCD
  prompt: Q + " Please answer this question with one word."
  decoding: sampling, T=1
  confidence: medium
  run: l15\_yeutong\_vcd
  model: LLaVA-1.5-7B
  popular: '83.3'
  source: '[yeutong/VCD](https://github.com/yeutong/VCD/tree/51e92d27e8fbffac6bc2ac53fdb922c0794c0885)'
- method: none
  prompt: Q + " Please answer this question with one word."
  decoding: sampling, T=1, seed 55
  confidence: medium
  run: l16v7\_agla\_base
  model: LLaVA-1.6-Vicuna-7B
  popular: '77.6'
  source: '[wenxuan-swx/VCD-AGLA-combined](https://github.com/wenxuan-swx/VCD-AGLA-combined/tree/5d15a0b14526e4079556ed0bac2a9df6c5a3262f)'
- method: VCD + AGLA
  prompt: Q + " Please answer this question with one word."
  decoding: sampling, T=1, seed 55
  confidence: medium
  run: l16v7\_agla\_both
  model: LLaVA-1.6-Vicuna-7B
  popular: '80.6'
  source: '[wenxuan-swx/VCD-AGLA-combined](https://github.com/wenxuan-swx/VCD-AGLA-combined/tree/5d15a0b14526e4079556ed0bac2a9df6c5a3262f)'
- method: none
  prompt: unsure
  decoding: sampling, T=1, seed 55
  confidence: medium
  run: llama2\_13b
  model: LLaVA-LLaMA-2-13B-chat-lightning
  popular: '58.9'
  source: '[ruichenZz/cs263-final-project](https://github.com/ruichenZz/cs263-final-project/tree/95240a3b8f0ec1e8d4b2823b3329668d36df3e02)'
- method: VCD
  prompt: unsure
  decoding: sampling, T=1, seed 55
  confidence: medium
  run: llama2\_13b\_vcd
  model: LLaVA-LLaMA-2-13B-chat-lightning
  popular: '59.2'
  source: '[ruichenZz/cs263-final-project](https://github.com/ruichenZz/cs263-final-project/tree/95240a3b8f0ec1e8d4b2823b3329668d36df3e02)'
